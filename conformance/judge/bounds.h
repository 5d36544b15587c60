// How far an op's result may lie from the exact one before it is rounded to its type. These are
// first-order worst cases of the arithmetic in docs/ops.md; docs/certification.md lists them.
#ifndef NPUKIT_CONFORMANCE_JUDGE_BOUNDS_H_
#define NPUKIT_CONFORMANCE_JUDGE_BOUNDS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "conformance/judge/op_problem.h"

namespace npukit::conformance {

// The distance from `magnitude` to the farthest value that rounds to it in `dtype`.
double HalfUlp(double magnitude, DType dtype);

// A bound for each element. `exact` is the reference's result, as f32.
absl::StatusOr<std::vector<double>> ArithmeticBounds(const Plugin& reference,
                                                     const OpProblem& problem, const Tensor& exact);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_BOUNDS_H_
