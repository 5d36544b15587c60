#include "conformance/judge/bound_terms.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sdk/base/status.h"

namespace npukit::conformance {

Values ValuesOf(const Tensor& tensor) {
  Values values(tensor.elements());
  ConvertElements(tensor.dtype(), tensor.bytes().data(), DType::kF64, values.data(),
                  tensor.elements());
  return values;
}

Values Magnitudes(const Tensor& tensor) {
  Values values = ValuesOf(tensor);
  for (double& value : values) value = std::abs(value);
  return values;
}

double LargestFinite(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) {
    if (std::isfinite(value)) largest = std::max(largest, value);
  }
  return largest;
}

Tensor Absolute(const Tensor& x) {
  Tensor result = Tensor::Uninitialized({DType::kF32, x.shape()});
  ConvertElements(x.dtype(), x.bytes().data(), DType::kF32, result.mutable_bytes().data(),
                  x.elements());
  for (float& value : result.mutable_values<float>()) value = std::abs(value);
  return result;
}

absl::StatusOr<Values> Evaluate(const Plugin& reference, OpProblem problem) {
  problem.result = DType::kF32;
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap results, Solve(reference, problem));
  return ValuesOf(results.at(kFirstResult));
}

double FunctionError(const Rules& rules, std::string_view function) {
  return std::max(kFunction, rules.numerics.Function(function).error);
}

// A running softmax multiplies a weight by further exponentials as the maximum rises.
double SoftmaxExpError(const Rules& rules) {
  return kFunction + 2 * rules.numerics.Function("exp").error;
}

bool OutOfRange(const Rules& rules, std::string_view function, double x, double error) {
  if (rules.numerics.functions.empty()) return false;
  const FunctionAccuracy accuracy = rules.numerics.Function(function);
  return x - error < accuracy.lowest || x + error > accuracy.highest;
}

double ActivationError(const Rules& rules, std::string_view activation, double x) {
  if (activation == "none" || activation == "relu") return 0;
  if (activation == "tanh" || activation == "sigmoid") return FunctionError(rules, activation);
  return kFunction * x + rules.numerics.Function(activation).error * std::max(1.0, x);
}

double HalfUlp(double magnitude, DType dtype) {
  const int digits = dtype == DType::kBF16 ? 8 : dtype == DType::kF16 ? 11 : 24;
  const double smallest_normal = dtype == DType::kF16 ? 0x1p-14 : 0x1p-126;
  return std::ldexp(1, std::ilogb(std::max(magnitude, smallest_normal)) - digits);
}

double StorageError(const Rules& rules, double magnitude, DType dtype) {
  const Numerics& numerics = rules.numerics;
  const double usual = HalfUlp(magnitude, dtype);
  if (numerics.StoresExactly(dtype)) return usual;
  if (numerics.flushes_subnormals && dtype == DType::kF16 && magnitude < 0x1p-14) return 0x1p-14;
  const int lost = FractionBits(dtype) - numerics.StorageBits(dtype);
  const double declared = std::ldexp(usual, lost + (numerics.rounding == Rounding::kTowardZero));
  // The device may round to the type first, and then to its own bits.
  return lost > 0 ? declared + usual : declared;
}

}  // namespace npukit::conformance
