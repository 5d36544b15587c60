// Ops that rearrange elements and keep their bits.
#include <algorithm>
#include <numeric>

#include "sdk/ir/ops/family.h"

namespace npukit {
namespace {

using namespace op_family;  // NOLINT(google-build-using-namespace)

constexpr OperandDefinition kAnyX{"x", kAny};

absl::StatusOr<Shape> Reshape(const Node& node, OperandTypes in) {
  const Shape& shape = node.Ints("shape");
  NPUKIT_RETURN_IF_ERROR(ValidateShape(shape));
  if (NumElements(shape) != in[0]->elements()) {
    return InvalidArgument(ToString(shape), " has another number of elements");
  }
  return shape;
}

absl::StatusOr<Shape> Transpose(const Node& node, OperandTypes in) {
  const Shape& perm = node.Ints("perm");
  Shape shape(in[0]->rank());
  std::iota(shape.begin(), shape.end(), 0);
  if (!std::ranges::is_permutation(perm, shape)) {
    return InvalidArgument(ToString(perm), " is not a permutation of the axes");
  }
  for (size_t i = 0; i < perm.size(); ++i) shape[i] = in[0]->dim(perm[i]);
  return shape;
}

absl::StatusOr<Shape> Slice(const Node& node, OperandTypes in) {
  NPUKIT_ASSIGN_OR_RETURN(const int64_t axis, Axis(node, *in[0]));
  Shape shape = in[0]->shape;
  const int64_t end = node.Int("start") + node.Int("size");
  if (end > shape[axis]) return InvalidArgument("the slice ends at ", end, ", past axis ", axis);
  shape[axis] = node.Int("size");
  return shape;
}

absl::StatusOr<Shape> Concat(const Node& node, OperandTypes in) {
  NPUKIT_ASSIGN_OR_RETURN(const int64_t axis, Axis(node, *in[0]));
  TensorType joined = *in[0];
  for (const TensorType* part : in.subspan(1)) {
    TensorType expected = *in[0];
    if (part->rank() == expected.rank()) expected.shape[axis] = part->dim(axis);
    if (*part != expected) return InvalidArgument("the types may differ only along axis ", axis);
    joined.shape[axis] += part->dim(axis);
    NPUKIT_RETURN_IF_ERROR(ValidateShape(joined.shape));
  }
  return joined.shape;
}

absl::StatusOr<Shape> Pad(const Node& node, OperandTypes in) {
  NPUKIT_ASSIGN_OR_RETURN(const int64_t axis, Axis(node, *in[0]));
  Shape shape = in[0]->shape;
  shape[axis] += node.Int("before") + node.Int("after");
  return shape;
}

absl::StatusOr<Shape> Gather(const Node& node, OperandTypes in) {
  if (in[0]->rank() == 0) return InvalidArgument("the table needs an axis");
  Shape shape = in[1]->shape;
  shape.insert(shape.end(), in[0]->shape.begin() + 1, in[0]->shape.end());
  return shape;
}

}  // namespace

template <>
OpDefinition Define<Op::kReshape>() {
  return {"reshape", kMoved, Reshape, {kAnyX}, {{"shape", Shape{}}}};
}

template <>
OpDefinition Define<Op::kTranspose>() {
  return {"transpose", kMoved, Transpose, {kAnyX}, {{"perm", Shape{}}}};
}

template <>
OpDefinition Define<Op::kSlice>() {
  return {"slice", kMoved, Slice, {kAnyX}, {{"axis", 0}, {"start", 0}, {"size", 0}}};
}

template <>
OpDefinition Define<Op::kConcat>() {
  return {.name = "concat",
          .result = kMoved,
          .shape_rule = Concat,
          .operands = {kAnyX},
          .attributes = {{"axis", 0}},
          .variadic = true};
}

template <>
OpDefinition Define<Op::kPad>() {
  return {"pad", kMoved, Pad, {kAnyX}, {{"axis", 0}, {"before", 0}, {"after", 0}}};
}

template <>
OpDefinition Define<Op::kGather>() {
  return {"gather",
          kMoved,
          Gather,
          {{.name = "table", .kind = kAny, .may_be_state = true}, {"indices", kIndex}}};
}

}  // namespace npukit
