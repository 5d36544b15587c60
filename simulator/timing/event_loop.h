#ifndef NPUKIT_SIMULATOR_TIMING_EVENT_LOOP_H_
#define NPUKIT_SIMULATOR_TIMING_EVENT_LOOP_H_

#include "absl/status/status.h"
#include "simulator/isa/program.h"
#include "simulator/spec/spec.h"
#include "simulator/timing/timeline.h"

namespace npukit::sim {

// Fills in the times of a timeline whose commands have been issued. The transfers in flight on a
// channel share it equally. A deadlock is an internal error that names a command that is stuck.
absl::Status SimulateEvents(const Spec& spec, const Program& program, Timeline& timeline);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_TIMING_EVENT_LOOP_H_
