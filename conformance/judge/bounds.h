// How far an op's result may lie from the exact one before it is rounded to its type. These are
// first-order worst cases of the arithmetic in docs/ops.md, and of what a device declares;
// docs/certification.md lists them.
#ifndef NPUKIT_CONFORMANCE_JUDGE_BOUNDS_H_
#define NPUKIT_CONFORMANCE_JUDGE_BOUNDS_H_

#include "absl/status/statusor.h"
#include "conformance/judge/bound_terms.h"

namespace npukit::conformance {

// A bound for each element, or kUnspecified. `exact` is the reference's result of that name, as
// f32.
absl::StatusOr<Values> ArithmeticBounds(const Plugin& reference, const OpProblem& problem,
                                        std::string_view result, const Tensor& exact,
                                        const Rules& rules);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_BOUNDS_H_
