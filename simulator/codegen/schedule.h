#ifndef NPUKIT_SIMULATOR_CODEGEN_SCHEDULE_H_
#define NPUKIT_SIMULATOR_CODEGEN_SCHEDULE_H_

#include "absl/status/status.h"
#include "simulator/isa/program.h"
#include "simulator/spec/spec.h"

namespace npukit::sim {

// Gives each kernel its cores, its part of the scratchpad, and the fewest waits that its data
// needs, so that independent kernels overlap. Fails if a kernel's tiles cannot fit.
absl::Status Schedule(const Spec& spec, Program& program);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_SCHEDULE_H_
