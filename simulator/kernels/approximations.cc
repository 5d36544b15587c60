#include "simulator/kernels/approximations.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <optional>

namespace npukit::sim {
namespace {

using Curve = Approximation::Curve;
using enum Approximation::Form;

// A function without a curve must not compile.
#pragma GCC diagnostic error "-Wswitch"

// What docs/ops.md allows every device.
constexpr double kSpecifiedError = 0x1p-19;

// The rest of the declared error covers the rounding to fp32, and the reciprocal of a root.
constexpr double kUsedShare = 0.9;

// From here on, every saturating curve is within 3e-9 of its limit.
constexpr double kFlat = 20;

constexpr double kTurn = 2 * std::numbers::pi;

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double GeluGate(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }
double GeluTanhGate(double x) {
  return Sigmoid(2 * std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x));
}
double QuickGeluGate(double x) { return Sigmoid(1.702 * x); }

// The sigmoid's second derivative peaks at 1 / (6 sqrt 3), and the normal distribution's at 0.242.
constexpr double kSigmoidCurvature = 0.0963;

std::optional<Curve> CurveOf(Activation activation) {
  switch (activation) {
    case Activation::kNone:
    case Activation::kRelu:
      break;
    case Activation::kGelu:
      return Curve{kGate, GeluGate, -kFlat, kFlat, 0.25};
    case Activation::kGeluTanh:
      return Curve{kGate, GeluTanhGate, -kFlat, kFlat, 0.25};
    case Activation::kQuickGelu:
      return Curve{kGate, QuickGeluGate, -kFlat, kFlat, 1.702 * 1.702 * kSigmoidCurvature};
    case Activation::kSilu:
      return Curve{kGate, Sigmoid, -kFlat, kFlat, kSigmoidCurvature};
    case Activation::kTanh:
      return Curve{kSaturating, [](double x) { return std::tanh(x); }, -kFlat, kFlat,
                   8 * kSigmoidCurvature};
    case Activation::kSigmoid:
      return Curve{kSaturating, Sigmoid, -kFlat, kFlat, kSigmoidCurvature};
  }
  return std::nullopt;
}

Curve CurveOf(UnaryFunction function) {
  switch (function) {
    case UnaryFunction::kSin:
      return {kPeriodic, [](double x) { return std::sin(x); }, 0, kTurn, 1};
    case UnaryFunction::kCos:
      return {kPeriodic, [](double x) { return std::cos(x); }, 0, kTurn, 1};
    case UnaryFunction::kExp:
      // (ln 2)^2, and a little for the growth of the result along a segment.
      return {kExp, [](double x) { return std::exp2(x); }, 0, 1, 0.5};
    case UnaryFunction::kLog:
      return {kLog, [](double x) { return std::log(x); }, 1, 2, 1};
    case UnaryFunction::kSqrt:
      break;
  }
  return {kSqrt, [](double x) { return std::sqrt(x); }, 1, 4, 0.25};
}

}  // namespace

Approximation::Approximation(const Curve& curve, const FunctionAccuracy& accuracy)
    : curve_(curve), accuracy_(accuracy) {
  if (accuracy.error <= kSpecifiedError) return;
  // A chord of width h leaves a curve by at most h^2 / 8 times its curvature.
  const double width = std::sqrt(8 * kUsedShare * accuracy.error / curve.curvature);
  const double length = curve.end - curve.begin;
  int64_t segments = std::ceil(length / width);
  const bool saturates = curve.form == kSaturating || curve.form == kGate;
  // A knot at 0 keeps tanh odd.
  if (saturates) segments += segments % 2;
  segments_per_unit_ = segments / length;
  for (int64_t i = 0; i <= segments; ++i)
    knots_.push_back(curve.exact(curve.begin + length * i / segments));
  if (!saturates) return;
  knots_.front() = std::round(knots_.front());
  knots_.back() = std::round(knots_.back());
}

double Approximation::Interpolate(double x) const {
  const double place =
      (std::clamp(x, curve_.begin, curve_.end) - curve_.begin) * segments_per_unit_;
  const int64_t i = std::min(static_cast<int64_t>(place), std::ssize(knots_) - 2);
  return knots_[i] + std::min(place - i, 1.0) * (knots_[i + 1] - knots_[i]);
}

float Approximation::operator()(float x) const {
  if (std::isnan(x)) return x;
  const bool is_positive_number = x > 0 && std::isfinite(x);
  switch (curve_.form) {
    case kExp: {
      // Past these powers, fp32 has only zero and infinity.
      const double power = std::clamp(x * std::numbers::log2e, -160.0, 130.0);
      const double whole = std::floor(power);
      return std::ldexp(static_cast<float>(Interpolate(power - whole)), static_cast<int>(whole));
    }
    case kLog: {
      if (!is_positive_number) return std::log(x);
      const int exponent = std::ilogb(x);
      return Interpolate(std::ldexp(x, -exponent)) + exponent * std::numbers::ln2;
    }
    case kSqrt: {
      if (!is_positive_number) return std::sqrt(x);
      const int half_exponent = std::ilogb(x) >> 1;
      return std::ldexp(Interpolate(std::ldexp(x, -2 * half_exponent)), half_exponent);
    }
    case kPeriodic:
      if (std::isinf(x)) return std::numeric_limits<float>::quiet_NaN();
      return Interpolate(x - kTurn * std::floor(x / kTurn));
    case kSaturating:
      return Interpolate(x);
    case kGate:
      break;
  }
  return x * Interpolate(x);
}

void Approximation::Clamp(const float* source, float* target, int64_t count) const {
  for (int64_t i = 0; i < count; ++i)
    target[i] = std::clamp<double>(source[i], accuracy_.lowest, accuracy_.highest);
}

Approximations::Approximations(const Numerics& numerics)
    : activations_(ActivationNames().size()), unary_(UnaryFunctionNames().size()) {
  for (const std::string_view name : ActivationNames()) {
    const Activation activation = *ActivationNamed(name);
    if (const std::optional<Curve> curve = CurveOf(activation))
      activations_[static_cast<size_t>(activation)] = {*curve, numerics.Function(name)};
  }
  for (const std::string_view name : UnaryFunctionNames()) {
    const UnaryFunction function = *UnaryFunctionNamed(name);
    unary_[static_cast<size_t>(function)] = {CurveOf(function), numerics.Function(name)};
  }
}

}  // namespace npukit::sim
