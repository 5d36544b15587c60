// The ops of docs/ops.md on one chip, in float64.
#ifndef NPUKIT_CONFORMANCE_REFERENCE_KERNELS_H_
#define NPUKIT_CONFORMANCE_REFERENCE_KERNELS_H_

#include <span>

#include "ATen/core/Tensor.h"
#include "absl/status/statusor.h"
#include "sdk/ir/graph.h"

namespace npukit::reference {

// In the op's order, with an undefined tensor for an absent one. A float operand is float64 if an
// op computed it, and otherwise has the type that its buffer stores.
using Operands = std::span<const at::Tensor>;

inline at::Tensor Wide(const at::Tensor& x) { return x.to(at::kDouble); }

// Every op but parameters and collectives. Values that break a rule of the op are an error.
absl::StatusOr<at::Tensor> Evaluate(const Node& node, Operands in);

// attention and paged_attention.
absl::StatusOr<at::Tensor> Attend(const Node& node, Operands in);
absl::StatusOr<at::Tensor> WriteKv(Operands in);

}  // namespace npukit::reference

#endif  // NPUKIT_CONFORMANCE_REFERENCE_KERNELS_H_
