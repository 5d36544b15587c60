#include "simulator/execution/functions.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "simulator/kernels/rows.h"

namespace npukit::sim {

Functions::Functions(const Numerics& numerics) {
  if (!numerics.functions.empty()) approximations_.emplace(numerics);
}

template <typename Function>
const Approximation* Functions::TableOf(Function function) const {
  if (!approximations_ || !approximations_->Of(function).has_table()) return nullptr;
  return &approximations_->Of(function);
}

void Functions::Activate(Activation activation, const float* source, float* target,
                         int64_t count) const {
  if (approximations_) {
    approximations_->Of(activation).Clamp(source, target, count);
    source = target;
  }
  if (const Approximation* table = TableOf(activation)) {
    std::transform(source, source + count, target, std::cref(*table));
  } else {
    sim::Activate(activation, source, target, count);
  }
}

void Functions::Unary(UnaryFunction function, const float* source, float* target,
                      int64_t count) const {
  if (approximations_) {
    approximations_->Of(function).Clamp(source, target, count);
    source = target;
  }
  const auto map = [&](auto f) { std::transform(source, source + count, target, f); };
  if (const Approximation* table = TableOf(function)) return map(std::cref(*table));
  switch (function) {
    case UnaryFunction::kSin:
      return map([](float value) { return std::sin(value); });
    case UnaryFunction::kCos:
      return map([](float value) { return std::cos(value); });
    case UnaryFunction::kExp:
      return map([](float value) { return std::exp(value); });
    case UnaryFunction::kLog:
      return map([](float value) { return std::log(value); });
    case UnaryFunction::kSqrt:
      return map([](float value) { return std::sqrt(value); });
  }
}

float Functions::ExpAndSum(const float* source, float scale, float shift, float* target,
                           int64_t count) const {
  const Approximation* table = TableOf(UnaryFunction::kExp);
  if (table == nullptr) return sim::ExpAndSum(source, scale, shift, target, count);
  for (int64_t i = 0; i < count; ++i) target[i] = (*table)(source[i] * scale - shift);
  return Sum(target, count);
}

void Functions::Tanh(const float* source, float* target, int64_t count) const {
  const Approximation* table = TableOf(Activation::kTanh);
  if (table == nullptr) return sim::Activate(Activation::kTanh, source, target, count);
  std::transform(source, source + count, target, std::cref(*table));
}

float Functions::Sqrt(float x) const {
  const Approximation* table = TableOf(UnaryFunction::kSqrt);
  return table == nullptr ? std::sqrt(x) : (*table)(x);
}

double Functions::Sin(double x) const {
  const Approximation* table = TableOf(UnaryFunction::kSin);
  return table == nullptr ? std::sin(x) : (*table)(x);
}

double Functions::Cos(double x) const {
  const Approximation* table = TableOf(UnaryFunction::kCos);
  return table == nullptr ? std::cos(x) : (*table)(x);
}

}  // namespace npukit::sim
