#ifndef NPUKIT_SIMULATOR_TIMING_HAZARDS_H_
#define NPUKIT_SIMULATOR_TIMING_HAZARDS_H_

#include "absl/status/status.h"
#include "simulator/isa/address.h"
#include "simulator/isa/program.h"
#include "simulator/timing/timeline.h"

namespace npukit::sim {

// Looks for data races. Whenever two commands touch the same bytes and one of them writes, the
// program's waits must force them into program order. If they do, any timing gives the values that
// the executor computes. The check goes by addresses and waits, not by times, so it also finds a
// race that happens to be won. The first hazard, or access outside a value, is an internal error.
//
// `timeline` holds the issued commands of the same program and memory, and has no deadlock.
absl::Status CheckHazards(const Program& program, const AddressMap& memory,
                          const Timeline& timeline);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_TIMING_HAZARDS_H_
