#include "conformance/cases/random.h"

#include <numbers>
#include <numeric>
#include <utility>

namespace npukit::conformance {

// SplitMix64.
uint64_t Random::Next() {
  uint64_t z = state_ += 0x9E3779B97F4A7C15;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return z ^ (z >> 31);
}

double Random::Normal() {
  // Four uniform values have a variance of one third.
  const uint64_t bits = Next();
  double sum = -2;
  for (int shift = 0; shift < 64; shift += 16) sum += (((bits >> shift) & 0xFFFF) + 0.5) / 0x10000;
  return sum * std::numbers::sqrt3;
}

Tensor Random::Normal(const TensorType& type, double deviation) {
  std::vector<float> values(type.elements());
  for (float& value : values) value = Normal() * deviation;
  return Tensor::FromFloats(type.shape, values).As(type.dtype);
}

std::vector<int32_t> Random::Permutation(int64_t size) {
  std::vector<int32_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = size - 1; i > 0; --i) std::swap(order[i], order[Below(i + 1)]);
  return order;
}

}  // namespace npukit::conformance
