// Ops that change the size of an image and treat each channel alone.
#include "sdk/ir/ops/family.h"

namespace npukit {
namespace {

using namespace op_family;  // NOLINT(google-build-using-namespace)

absl::StatusOr<Shape> Pool(const Node& node, OperandTypes in) {
  if (in[0]->rank() != 4) return InvalidArgument("x must be [B,H,W,C]");
  NPUKIT_RETURN_IF_ERROR(CheckList(node, "window", 2, 1));
  const Shape& taps = node.Ints("window");
  NPUKIT_ASSIGN_OR_RETURN(Shape shape, Slide(node, *in[0], taps));
  for (int side = 0; side < 4; ++side) {
    if (node.Ints("padding")[side] >= taps[side / 2])
      return InvalidArgument("the padding must be smaller than the window");
  }
  return shape;
}

absl::StatusOr<Shape> Upsample(const Node& node, OperandTypes in) {
  const TensorType& x = *in[0];
  NPUKIT_RETURN_IF_ERROR(CheckList(node, "size", 2, 1));
  const Shape& size = node.Ints("size");
  if (x.rank() != 4 || size[0] < x.dim(1) || size[1] < x.dim(2))
    return InvalidArgument("x must be [B,H,W,C], and size at least [H,W]");
  return Shape{x.dim(0), size[0], size[1], x.dim(3)};
}

}  // namespace

template <>
OpDefinition Define<Op::kPool>() {
  return {"pool",
          kRounded,
          Pool,
          {kX},
          {{"padding", Shape{0, 0, 0, 0}},
           {"reduction", "max", {"max", "mean"}},
           {"stride", Shape{1, 1}},
           {"window", Shape{1, 1}}},
          {kConvolution}};
}

template <>
OpDefinition Define<Op::kUpsample>() {
  return {"upsample", kMoved, Upsample, {kX}, {{"size", Shape{1, 1}}}, {kConvolution}};
}

}  // namespace npukit
