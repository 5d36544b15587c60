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
  return Results({in[0].gather(-1, indices), indices.to(at::kInt)});
}

}  // namespace npukit::reference
