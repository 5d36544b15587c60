#ifndef NPUKIT_SIMULATOR_TIMING_HAZARDS_H_
#define NPUKIT_SIMULATOR_TIMING_HAZARDS_H_

#include "absl/status/status.h"
#include "simulator/isa/address.h"
#include "simulator/isa/program.h"
#include "simulator/timing/timeline.h"

namespace npukit::sim {

// Proves that a program's waits order every two commands that touch the same bytes, where one of
// them writes, as the program lists them. Then any timing gives the values that the executor
// computes. It goes by addresses and waits, not by times, so a race that happens to be won still
// counts. The first hazard, or access outside a value, is an internal error.
//
// `timeline` holds the issued commands of the same program and memory, and has no deadlock.
absl::Status CheckHazards(const Program& program, const AddressMap& memory,
                          const Timeline& timeline);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_TIMING_HAZARDS_H_
