// Ops that work row by row: reductions, norms and rotary embeddings.
#ifndef NPUKIT_SIMULATOR_CODEGEN_LOWER_ROWS_H_
#define NPUKIT_SIMULATOR_CODEGEN_LOWER_ROWS_H_

#include "simulator/codegen/lowering.h"

namespace npukit::sim {

void LowerMean(Lowering& op);

// softmax, rms_norm and layer_norm. A whole row must fit in the scratchpad.
void LowerNorm(Lowering& op);

void LowerRopeTable(Lowering& op);
void LowerRope(Lowering& op);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_LOWER_ROWS_H_
