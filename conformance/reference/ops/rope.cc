// Rotary position embeddings.

#include "ATen/ops/cat.h"
#include "ATen/ops/stack.h"
#include "conformance/reference/ops/family.h"

namespace npukit::reference {

template <>
absl::StatusOr<Results> Evaluate<Op::kRopeTable>(const Node& node, Operands in) {
  const at::Tensor& positions = in[0];
  const at::Tensor& frequencies = in[1];
  const at::Tensor exact = Wide(positions).unsqueeze(2).mul(Wide(frequencies).unsqueeze(1));
  const at::Tensor angle = Wide(exact.to(at::kFloat));
  return at::stack({angle.cos(), angle.sin()}, 2).mul(node.Float("scale"));
}

template <>
absl::StatusOr<Results> Evaluate<Op::kRope>(const Node& node, Operands in) {
  const at::Tensor x = Wide(in[0]);
  const at::Tensor table = Wide(in[1]);
  const int64_t half = table.size(3);
  const at::Tensor cos = table.narrow(2, 0, 1);
  const at::Tensor sin = table.narrow(2, 1, 1);
  const at::Tensor low = x.narrow(3, 0, half);
  const at::Tensor high = x.narrow(3, half, half);
  return at::cat({low.mul(cos).sub(high.mul(sin)), high.mul(cos).add(low.mul(sin)),
                  x.narrow(3, 2 * half, x.size(3) - 2 * half)},
                 3);
}

}  // namespace npukit::reference
