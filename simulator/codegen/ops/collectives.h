#ifndef NPUKIT_SIMULATOR_CODEGEN_OPS_COLLECTIVES_H_
#define NPUKIT_SIMULATOR_CODEGEN_OPS_COLLECTIVES_H_

#include "simulator/isa/program.h"
#include "simulator/spec/spec.h"

namespace npukit::sim {

// If `producer` stores what `all_reduce` adds up, it sends each tile on as soon as that is
// finished. The first lap then overlaps its arithmetic.
void OverlapScatter(const Spec& spec, Kernel& producer, Kernel& all_reduce);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_OPS_COLLECTIVES_H_
