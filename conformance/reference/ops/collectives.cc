// Ops that combine the values of all chips.

#include "ATen/ops/cat.h"
#include "conformance/reference/ops/family.h"

namespace npukit::reference {

template <>
absl::StatusOr<Results> Evaluate<Op::kAllReduce>(const Node& node, Operands in) {
  at::Tensor sum = Wide(in[0]);
  for (const at::Tensor& part : in.subspan(1)) sum = sum.add(Wide(part));
  return sum;
}

template <>
absl::StatusOr<Results> Evaluate<Op::kAllGather>(const Node& node, Operands in) {
  return at::cat(at::TensorList(in.data(), in.size()), -1);
}

}  // namespace npukit::reference
