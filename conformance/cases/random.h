#ifndef NPUKIT_CONFORMANCE_CASES_RANDOM_H_
#define NPUKIT_CONFORMANCE_CASES_RANDOM_H_

#include <cstdint>
#include <vector>

#include "sdk/tensor/tensor.h"

namespace npukit::conformance {

// Gives the same values on every host, so that a result can be judged again elsewhere. The standard
// library's distributions, and anything built on libm, do not.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  // From 0 to `limit` - 1.
  int32_t Below(int64_t limit) { return static_cast<int32_t>(Next() % limit); }

  // Nearly normal, with mean 0 and deviation 1, and never past 3.5.
  double Normal();

  Tensor Normal(const TensorType& type, double deviation = 1);
  std::vector<int32_t> Permutation(int64_t size);

 private:
  uint64_t Next();

  uint64_t state_;
};

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_RANDOM_H_
