// Ops that treat each element alone.
#include "sdk/ir/ops/family.h"

namespace npukit {
namespace {

using namespace op_family;  // NOLINT(google-build-using-namespace)

constexpr std::string_view kScalarMath = "scalar_math";

bool TakesIntegers(const Node& node, OperandTypes in) { return in[0]->dtype == DType::kI32; }

OpDefinition Binary(std::string_view name) { return {name, kRounded, Broadcast, {{"a"}, {"b"}}}; }

}  // namespace

template <>
OpDefinition Define<Op::kCast>() {
  return {"cast", kConverted, SameShape, {{"x", kNumber}}, {}, {{kScalarMath, 1, TakesIntegers}}};
}

template <>
OpDefinition Define<Op::kAdd>() {
  return Binary("add");
}

template <>
OpDefinition Define<Op::kSub>() {
  return Binary("sub");
}

template <>
OpDefinition Define<Op::kMul>() {
  return Binary("mul");
}

template <>
OpDefinition Define<Op::kDiv>() {
  return Binary("div");
}

template <>
OpDefinition Define<Op::kAffine>() {
  return {"affine", kRounded, SameShape, {kX}, {{"scale", 1.0}, {"shift", 0.0}}};
}

template <>
OpDefinition Define<Op::kActivation>() {
  return {"activation", kRounded, SameShape, {kX}, {ActivationAttribute()}};
}

template <>
OpDefinition Define<Op::kGated>() {
  return {"gated", kRounded, SameShape, {{"gate"}, {"up"}}, {ActivationAttribute()}};
}

template <>
OpDefinition Define<Op::kUnary>() {
  return {"unary",
          kRounded,
          SameShape,
          {kX},
          {{"function", "sin", {UnaryFunctionNames().begin(), UnaryFunctionNames().end()}}},
          {{kScalarMath}}};
}

}  // namespace npukit
