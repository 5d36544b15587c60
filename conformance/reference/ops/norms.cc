// Reductions and norms.

#include "conformance/reference/ops/family.h"

namespace npukit::reference {
namespace {

at::Tensor Normalize(const Node& node, const at::Tensor& x, const at::Tensor& gain) {
  return x.div(x.square().mean(-1, true).add(node.Float("epsilon")).sqrt()).mul(Wide(gain));
}

}  // namespace

template <>
absl::StatusOr<Results> Evaluate<Op::kMean>(const Node& node, Operands in) {
  return Wide(in[0]).mean(node.Int("axis"), false);
}

template <>
absl::StatusOr<Results> Evaluate<Op::kSoftmax>(const Node& node, Operands in) {
  return Wide(in[0]).softmax(-1);
}

template <>
absl::StatusOr<Results> Evaluate<Op::kRmsNorm>(const Node& node, Operands in) {
  return Normalize(node, Wide(in[0]), in[1]);
}

template <>
absl::StatusOr<Results> Evaluate<Op::kLayerNorm>(const Node& node, Operands in) {
  const at::Tensor x = Wide(in[0]);
  return Plus(Normalize(node, x.sub(x.mean(-1, true)), in[1]), in[2]);
}

template <>
absl::StatusOr<Results> Evaluate<Op::kGroupNorm>(const Node& node, Operands in) {
  const int64_t groups = node.Int("groups");
  const at::Tensor x = Wide(in[0]).reshape({in[0].size(0), -1, groups, in[0].size(-1) / groups});
  const at::Tensor d = x.sub(x.mean({1, 3}, true));
  const at::Tensor y = d.div(d.square().mean({1, 3}, true).add(node.Float("epsilon")).sqrt());
  return y.reshape(node.type.shape).mul(Wide(in[1])).add(Wide(in[2]));
}

template <>
absl::StatusOr<Results> Evaluate<Op::kBatchNorm>(const Node& node, Operands in) {
  const at::Tensor deviation = Wide(in[4]).add(node.Float("epsilon")).sqrt();
  return Wide(in[0]).sub(Wide(in[3])).div(deviation).mul(Wide(in[1])).add(Wide(in[2]));
}

}  // namespace npukit::reference
