// The bounds of the ops that a matrix unit runs.
//
// The worst case of a long sum hides almost any fault, so from suite 2 on they also use two facts.
// Adding zero is exact, and so are sums of small whole numbers, in any order.
#ifndef NPUKIT_CONFORMANCE_JUDGE_PRODUCT_BOUNDS_H_
#define NPUKIT_CONFORMANCE_JUDGE_PRODUCT_BOUNDS_H_

#include "absl/status/statusor.h"
#include "conformance/judge/bound_terms.h"

namespace npukit::conformance {

// For linear, quantized_linear, matmul and conv. `y` has the magnitudes of the exact result.
absl::StatusOr<Values> ProductBounds(const Plugin& reference, const OpProblem& problem,
                                     const Values& y, const Rules& rules);

// Each expert's part is bounded as a product of its own.
absl::StatusOr<Values> ExpertBounds(const Plugin& reference, const OpProblem& problem,
                                    const Values& y, const Rules& rules);

// The error of a sum of `length` products, relative to the Euclidean lengths of its two operands.
double DotError(int64_t length, const Rules& rules);

absl::StatusOr<Values> AttentionBounds(const Plugin& reference, const OpProblem& problem,
                                       const Values& y, const Rules& rules);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_PRODUCT_BOUNDS_H_
