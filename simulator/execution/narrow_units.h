// What the DMA and matrix units compute in place of units.h, where a spec's numerics narrow them.
#ifndef NPUKIT_SIMULATOR_EXECUTION_NARROW_UNITS_H_
#define NPUKIT_SIMULATOR_EXECUTION_NARROW_UNITS_H_

#include "sdk/device/numerics.h"
#include "simulator/execution/operation.h"
#include "simulator/kernels/product.h"

namespace npukit::sim {

// Whether some type is stored otherwise than docs/ops.md has it.
bool NarrowsStorage(const Numerics& numerics);

// For a load whose values are in `loaded`. Returns where they are as the op reads them, which is
// the command's own tile if they needed rounding.
MatrixView RoundLoaded(const Numerics& numerics, const Operation& load, const MatrixView& loaded);

// Returns the tile that a store should write in place of its own. It lasts until the thread's next
// call.
MatrixView RoundStored(const Numerics& numerics, const Operation& store);

// Runs a matmul command, whose operands are `gemm`.
void RunNarrowProduct(const Numerics& numerics, const Operation& operation, const Gemm& gemm);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_EXECUTION_NARROW_UNITS_H_
