// The ops of docs/ops.md in float64, in one file for each family. This is what those files share.
#ifndef NPUKIT_CONFORMANCE_REFERENCE_OPS_FAMILY_H_
#define NPUKIT_CONFORMANCE_REFERENCE_OPS_FAMILY_H_

#include <span>
#include <utility>
#include <vector>

#include "ATen/core/Tensor.h"
#include "absl/status/statusor.h"
#include "sdk/ir/ops.h"

namespace npukit::reference {

// In the op's order, with an undefined tensor for an absent one. A float operand is float64 if an
// op computed it, and otherwise has the type that its buffer stores. A collective gets its operand
// from each chip.
using Operands = std::span<const at::Tensor>;

struct Results {
  // NOLINTNEXTLINE(google-explicit-constructor): most ops return their one result.
  Results(at::Tensor only) : values{std::move(only)} {}
  explicit Results(std::vector<at::Tensor> all) : values(std::move(all)) {}

  std::vector<at::Tensor> values;
};

// A family's file specializes this for each of its ops. Values that break a rule of the op are an
// error. It is hidden so that a missing op fails the link of the plug-in, and not its loading.
template <Op kOp>
[[gnu::visibility("hidden")]] absl::StatusOr<Results> Evaluate(const Node& node, Operands in);

at::ScalarType ScalarTypeOf(DType dtype);

// `x` as a value of `dtype` holds it.
at::Tensor Rounded(const at::Tensor& x, DType dtype);

inline at::Tensor Wide(const at::Tensor& x) { return x.to(at::kDouble); }

inline at::Tensor Plus(const at::Tensor& x, const at::Tensor& optional) {
  return optional.defined() ? x.add(Wide(optional)) : x;
}

// Applies the node's attribute `activation`.
at::Tensor Activate(const Node& node, const at::Tensor& x);

// The image `x` inside the node's `padding`, which holds `value`.
at::Tensor Bordered(const Node& node, const at::Tensor& x, double value);

}  // namespace npukit::reference

#endif  // NPUKIT_CONFORMANCE_REFERENCE_OPS_FAMILY_H_
