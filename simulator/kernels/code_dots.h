#ifndef NPUKIT_SIMULATOR_KERNELS_CODE_DOTS_H_
#define NPUKIT_SIMULATOR_KERNELS_CODE_DOTS_H_

#include <cstdint>

#include "simulator/kernels/product.h"

namespace npukit::sim {

// Whether a product has integer codes, and each of its groups is made of whole runs of
// kCodeRunBytes.
inline constexpr int64_t kCodeRunBytes = 32;
bool HasWholeCodeRuns(const Gemm& gemm);

// Multiply for such a product. It unpacks the codes in registers, once for each row of a.
void MultiplyCodes(const Gemm& gemm, int64_t begin, int64_t end);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_KERNELS_CODE_DOTS_H_
