// Ops that only transfer: through a table of rows, between chips, or into shared memory.
#ifndef NPUKIT_SIMULATOR_CODEGEN_LOWER_TRANSFERS_H_
#define NPUKIT_SIMULATOR_CODEGEN_LOWER_TRANSFERS_H_

#include "simulator/codegen/lowering.h"

namespace npukit::sim {

void LowerGather(Lowering& op);
void LowerKvWrite(Lowering& op);
void LowerAllReduce(Lowering& op);
void LowerAllGather(Lowering& op);

// Copies the one operand from DRAM to the result in shared memory.
void LowerStage(Lowering& op);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_LOWER_TRANSFERS_H_
