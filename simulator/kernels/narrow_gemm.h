// A matrix product with the operand bits, block floats and accumulator of a declaration.
#ifndef NPUKIT_SIMULATOR_KERNELS_NARROW_GEMM_H_
#define NPUKIT_SIMULATOR_KERNELS_NARROW_GEMM_H_

#include <cstdint>

#include "sdk/device/numerics.h"
#include "simulator/kernels/product.h"

namespace npukit::sim {

// Whether a product under these numerics differs from the one in gemm.h.
bool NarrowsProducts(const Numerics& numerics);

// Where the terms of one call lie on the summed axis, and where the whole sum does.
struct SumPlace {
  // Of the call's first term. Blocks start at the multiples of `block_size`, and also where a call
  // does: they never hold a term that the call does not sum.
  int64_t position = 0;

  // The accumulator rounds after every `accumulate_every` terms from `begin`, and at `end`. Between
  // those places, c has the running sum plus the terms that it has yet to take, in fp32.
  int64_t begin = 0;
  int64_t end = 0;
};

// No element of c depends on another row of a or another column of b.
void MultiplyNarrowly(const Numerics& numerics, const Gemm& gemm, const SumPlace& place);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_KERNELS_NARROW_GEMM_H_
