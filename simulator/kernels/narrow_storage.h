// Numerics::Stored, for runs of values. A target may be its source. `dtype` is f32, bf16 or f16.
#ifndef NPUKIT_SIMULATOR_KERNELS_NARROW_STORAGE_H_
#define NPUKIT_SIMULATOR_KERNELS_NARROW_STORAGE_H_

#include <cstddef>
#include <cstdint>

#include "sdk/device/numerics.h"
#include "sdk/tensor/dtype.h"

namespace npukit::sim {

// For elements that have the type already, and keep it.
void RoundOperands(const Numerics& numerics, DType dtype, const std::byte* source,
                   std::byte* target, int64_t count);

// For fp32 results, which then convert to `dtype` without a second rounding.
void RoundResults(const Numerics& numerics, DType dtype, float* values, int64_t count);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_KERNELS_NARROW_STORAGE_H_
