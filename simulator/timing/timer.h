#ifndef NPUKIT_SIMULATOR_TIMING_TIMER_H_
#define NPUKIT_SIMULATOR_TIMING_TIMER_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "simulator/isa/address.h"
#include "simulator/isa/program.h"
#include "simulator/isa/sequencer.h"
#include "simulator/spec/spec.h"
#include "simulator/timing/timeline.h"

namespace npukit::sim {

// Times the executions of one program. Times follow from which commands are issued and at what
// sizes, so an execution that repeats the last one in those has exactly its timeline.
class Timer {
 public:
  // Both must outlive it.
  Timer(const Spec& spec, const Program& program);

  absl::Status Time(const AddressMap& memory);

  // Never reuses a timeline, and also checks for hazards.
  absl::Status TimeAndCheck(const AddressMap& memory);

  const Timeline& timeline() const { return timeline_; }

 private:
  absl::Status Simulate(const AddressMap& memory);

  const Spec& spec_;
  const Program& program_;
  std::vector<const Kernel*> varying_;  // Those whose loops read memory.
  Sequencer sequencer_;
  std::vector<int64_t> issued_;  // What they issued for `timeline_`; empty if that is not known.
  std::vector<int64_t> issuing_;
  Timeline timeline_;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_TIMING_TIMER_H_
