#ifndef NPUKIT_SIMULATOR_KERNELS_CODE_DOTS_H_
#define NPUKIT_SIMULATOR_KERNELS_CODE_DOTS_H_

#include <cstdint>

#include "simulator/kernels/product.h"

namespace npukit::sim {

// Multiply for a product of codes, which it unpacks in registers, once for each row of a. Gives
// false, and does nothing, if it has no loop for the format or the depth is not whole runs of
// codes.
bool MultiplyCodes(const Gemm& gemm, int64_t begin, int64_t end);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_KERNELS_CODE_DOTS_H_
