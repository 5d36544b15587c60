// What the bounds of all ops are made of.
#ifndef NPUKIT_CONFORMANCE_JUDGE_BOUND_TERMS_H_
#define NPUKIT_CONFORMANCE_JUDGE_BOUND_TERMS_H_

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "conformance/judge/op_problem.h"
#include "conformance/judge/rules.h"

namespace npukit::conformance {

using Values = std::vector<double>;

// The relative error of one fp32 operation. A whole unit, since accumulators often truncate.
inline constexpr double kStep = 0x1p-23;

// The error of an elementary function: relative for exp and roots, absolute for the bounded ones.
inline constexpr double kFunction = 16 * kStep;

// In place of the bound of an element that the device's declaration leaves open.
inline constexpr double kUnspecified = -1;

Values ValuesOf(const Tensor& tensor);
Values Magnitudes(const Tensor& tensor);
Tensor Absolute(const Tensor& x);
double LargestFinite(std::span<const double> values);

// Zero for an operand that is absent. A shorter operand repeats, as a bias does along rows.
inline double Cyclic(const Values& values, size_t i) {
  return values.empty() ? 0 : values[i % values.size()];
}

template <typename Bound>
Values Tabulate(size_t count, Bound bound) {
  Values bounds(count);
  for (size_t i = 0; i < count; ++i) bounds[i] = bound(i);
  return bounds;
}

// The reference's first result, unrounded.
absl::StatusOr<Values> Evaluate(const Plugin& reference, OpProblem problem);

// kFunction, or more if the device declares it.
double FunctionError(const Rules& rules, std::string_view function);

// The relative error of an exponential within a softmax.
double SoftmaxExpError(const Rules& rules);

// Whether the device declares a range for `function` that leaves out some of `x` +- `error`.
bool OutOfRange(const Rules& rules, std::string_view function, double x, double error = 0);

// The error of an activation itself, at an argument of at most this magnitude.
double ActivationError(const Rules& rules, std::string_view activation, double x);

// The distance from `magnitude` to the farthest value that rounds to it in `dtype`.
double HalfUlp(double magnitude, DType dtype);

// The same for a device that stores `dtype` as it declares.
double StorageError(const Rules& rules, double magnitude, DType dtype);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_BOUND_TERMS_H_
