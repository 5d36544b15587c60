// Ops that choose among elements by their values.
#include "conformance/reference/ops/family.h"

namespace npukit::reference {
namespace {

// libtorch's gather does not keep the bits of a 16-bit NaN, so those move as integers.
at::Tensor BitsOf(const at::Tensor& x) { return x.element_size() == 2 ? x.view(at::kShort) : x; }

}  // namespace

template <>
absl::StatusOr<Results> Evaluate<Op::kSelect>(const Node& node, Operands in) {
  return Wide(in[1]).where(Wide(in[0]).gt(0), Wide(in[2]));
}

template <>
absl::StatusOr<Results> Evaluate<Op::kTopK>(const Node& node, Operands in) {
  // libtorch's topk leaves the order of equal elements open, and its stable sort does not.
  const at::Tensor order =
      Wide(in[0]).argsort(/*stable=*/true, -1, node.String("order") == "descending");
  const at::Tensor indices = order.narrow(-1, 0, node.Int("k"));
  return Results(
      {BitsOf(in[0]).gather(-1, indices).view(in[0].scalar_type()), indices.to(at::kInt)});
}

template <>
absl::StatusOr<Results> Evaluate<Op::kGatherElements>(const Node& node, Operands in) {
  const at::Tensor indices = in[1].to(at::kLong).expand(node.type.shape);
  const at::Tensor inside = indices.clamp(0, in[0].size(-1) - 1);
  return BitsOf(in[0])
      .gather(-1, inside)
      .masked_fill(inside.ne(indices), 0)
      .view(in[0].scalar_type());
}

}  // namespace npukit::reference
