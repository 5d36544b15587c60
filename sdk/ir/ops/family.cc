#include "sdk/ir/ops/family.h"

#include <algorithm>

#include "sdk/ir/window.h"

namespace npukit::op_family {

AttributeDefinition ActivationAttribute() {
  return {"activation", "none", {ActivationNames().begin(), ActivationNames().end()}};
}

absl::StatusOr<Shape> SameShape(const Node& node, OperandTypes in) {
  if (in.front()->shape != in.back()->shape) return InvalidArgument("the shapes must be equal");
  return in[0]->shape;
}

absl::StatusOr<Shape> Broadcast(const Node& node, OperandTypes in) {
  Shape shape;
  for (const TensorType* operand : in) {
    const Shape& other = operand->shape;
    if (shape.size() < other.size()) shape.insert(shape.begin(), other.size() - shape.size(), 1);
    for (size_t i = 0; i < other.size(); ++i) {
      int64_t& size = shape[shape.size() - other.size() + i];
      if (size == 1) size = other[i];
      if (other[i] != 1 && other[i] != size) return InvalidArgument("the shapes do not broadcast");
    }
  }
  return shape;
}

absl::StatusOr<int64_t> Axis(const Node& node, const TensorType& type) {
  const int64_t axis = node.Int("axis");
  if (axis >= type.rank()) return InvalidArgument("there is no axis ", axis);
  return axis;
}

bool AbsentOr(const TensorType* type, const Shape& shape) {
  return type == nullptr || type->shape == shape;
}

absl::Status CheckList(const Node& node, std::string_view key, size_t count, int64_t least) {
  const std::vector<int64_t>& list = node.Ints(key);
  const auto fits = [&](int64_t value) { return value >= least && value <= kMaxWindowExtent; };
  if (list.size() == count && std::ranges::all_of(list, fits)) return absl::OkStatus();
  return InvalidArgument(key, " is ", ToString(list), "; it must be ", count, " numbers from ",
                         least, " to ", kMaxWindowExtent);
}

absl::StatusOr<Shape> Slide(const Node& node, const TensorType& x, const Shape& taps) {
  NPUKIT_RETURN_IF_ERROR(CheckList(node, "stride", 2, 1));
  NPUKIT_RETURN_IF_ERROR(CheckList(node, "padding", 4, 0));
  if (std::max(taps[0], taps[1]) > kMaxWindowExtent)
    return InvalidArgument("a window has at most ", kMaxWindowExtent, " taps along an axis");
  const Window window = WindowOf(node, x.shape, taps);
  if (window.down.places() < 1 || window.across.places() < 1)
    return InvalidArgument("the window is larger than x with its padding");
  return Shape{x.dim(0), window.down.places(), window.across.places(), x.dim(3)};
}

}  // namespace npukit::op_family
