// Reductions, and the norms that are built on them.
#include "sdk/ir/ops/family.h"

namespace npukit {
namespace {

using namespace op_family;  // NOLINT(google-build-using-namespace)

absl::StatusOr<Shape> Mean(const Node& node, OperandTypes in) {
  NPUKIT_ASSIGN_OR_RETURN(const int64_t axis, Axis(node, *in[0]));
  Shape shape = in[0]->shape;
  shape.erase(shape.begin() + axis);
  return shape;
}

absl::StatusOr<Shape> Rowwise(const Node& node, OperandTypes in) {
  if (in[0]->rank() == 0) return InvalidArgument("x needs an axis");
  for (const TensorType* vector : in.subspan(1)) {
    if (!AbsentOr(vector, {in[0]->dim(-1)})) {
      return InvalidArgument("each vector must be as long as a row of x");
    }
  }
  return in[0]->shape;
}

absl::StatusOr<Shape> GroupNorm(const Node& node, OperandTypes in) {
  const int64_t groups = node.Int("groups");
  if (in[0]->rank() < 2 || groups == 0 || in[0]->dim(-1) % groups != 0)
    return InvalidArgument("x must be [B,...,C], with C a multiple of the ", groups, " groups");
  return Rowwise(node, in);
}

}  // namespace

template <>
OpDefinition Define<Op::kMean>() {
  return {"mean", kRounded, Mean, {kX}, {{"axis", 0}}};
}

template <>
OpDefinition Define<Op::kSoftmax>() {
  return {"softmax", kRounded, Rowwise, {kX}};
}

template <>
OpDefinition Define<Op::kRmsNorm>() {
  return {"rms_norm", kRounded, Rowwise, {kX, {"gain"}}, {{"epsilon", 0.0}}};
}

template <>
OpDefinition Define<Op::kLayerNorm>() {
  return {"layer_norm", kRounded, Rowwise, {kX, {"gain"}, kBias}, {{"epsilon", 0.0}}};
}

template <>
OpDefinition Define<Op::kGroupNorm>() {
  return {"group_norm",
          kRounded,
          GroupNorm,
          {kX, {"gain"}, {"bias"}},
          {{"epsilon", 0.0}, {"groups", 1}},
          {kConvolution}};
}

template <>
OpDefinition Define<Op::kBatchNorm>() {
  return {
      "batch_norm",       kRounded,      Rowwise, {kX, {"gain"}, {"bias"}, {"mean"}, {"variance"}},
      {{"epsilon", 0.0}}, {kConvolution}};
}

}  // namespace npukit
