#ifndef NPUKIT_SIMULATOR_KERNELS_GEMM_H_
#define NPUKIT_SIMULATOR_KERNELS_GEMM_H_

#include <cstdint>

#include "simulator/kernels/product.h"

namespace npukit::sim {

inline constexpr int64_t kColumnStep = 32;

// Computes columns `begin` to `end` of c, each a multiple of kColumnStep or the last. No element's
// bits depend on how the columns are divided.
void Multiply(const Gemm& gemm, int64_t begin, int64_t end);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_KERNELS_GEMM_H_
