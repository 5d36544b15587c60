// Ops that choose among elements by their values.
#include "conformance/reference/ops/family.h"

namespace npukit::reference {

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
  // Its gather does not keep the bits of a 16-bit NaN, so those move as integers.
  const at::Tensor bits = in[0].element_size() == 2 ? in[0].view(at::kShort) : in[0];
  return Results({bits.gather(-1, indices).view(in[0].scalar_type()), indices.to(at::kInt)});
}

}  // namespace npukit::reference
