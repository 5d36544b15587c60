// The rounding of activations to a format of a few bits.
#include "sdk/ir/ops/family.h"

namespace npukit {
namespace {

using namespace op_family;  // NOLINT(google-build-using-namespace)

absl::StatusOr<Shape> FakeQuantize(const Node& node, OperandTypes in) {
  if (in[0]->rank() == 0 || !AbsentOr(in[1], {1}))
    return InvalidArgument("x needs an axis, and scale must be [1]");
  return in[0]->shape;
}

}  // namespace

template <>
OpDefinition Define<Op::kFakeQuantize>() {
  return {"fake_quantize",
          kRounded,
          FakeQuantize,
          {kX, {.name = "scale", .optional = true}},
          {{"element", "int8", {"int8", "e4m3", "e2m1"}},
           {"row_scale", "f32", {"f32", "none", "e8m0", "e4m3"}}},
          {{"quantized_activations", 2}}};
}

}  // namespace npukit
