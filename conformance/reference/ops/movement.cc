// Ops that rearrange elements.

#include "ATen/ops/cat.h"
#include "conformance/reference/ops/family.h"

namespace npukit::reference {
namespace {

// libtorch fills no tensor of 8-bit floats, so they move as their bytes.
at::Tensor AsBytes(const at::Tensor& x) { return x.element_size() == 1 ? x.view(at::kByte) : x; }

}  // namespace

template <>
absl::StatusOr<Results> Evaluate<Op::kReshape>(const Node& node, Operands in) {
  return in[0].reshape(node.type.shape);
}

template <>
absl::StatusOr<Results> Evaluate<Op::kTranspose>(const Node& node, Operands in) {
  return in[0].permute(node.Ints("perm"));
}

template <>
absl::StatusOr<Results> Evaluate<Op::kSlice>(const Node& node, Operands in) {
  return in[0].narrow(node.Int("axis"), node.Int("start"), node.Int("size"));
}

template <>
absl::StatusOr<Results> Evaluate<Op::kConcat>(const Node& node, Operands in) {
  return at::cat(at::TensorList(in.data(), in.size()), node.Int("axis"));
}

template <>
absl::StatusOr<Results> Evaluate<Op::kPad>(const Node& node, Operands in) {
  const at::Tensor x = AsBytes(in[0]);
  const at::Tensor padded = x.new_zeros(node.type.shape);
  const int64_t axis = node.Int("axis");
  padded.narrow(axis, node.Int("before"), x.size(axis)).copy_(x);
  return padded.view(in[0].scalar_type());
}

template <>
absl::StatusOr<Results> Evaluate<Op::kGather>(const Node& node, Operands in) {
  const at::Tensor table = AsBytes(in[0]);
  const at::Tensor rows = in[1].reshape({-1}).to(at::kLong);
  const at::Tensor inside = rows.clamp(0, table.size(0) - 1);
  return table.reshape({table.size(0), -1})
      .index_select(0, inside)
      .masked_fill(rows.ne(inside).unsqueeze(1), 0)
      .reshape(node.type.shape)
      .view(in[0].scalar_type());
}

}  // namespace npukit::reference
