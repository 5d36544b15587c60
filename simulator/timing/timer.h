#ifndef NPUKIT_SIMULATOR_TIMING_TIMER_H_
#define NPUKIT_SIMULATOR_TIMING_TIMER_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "simulator/isa/address.h"
#include "simulator/isa/program.h"
#include "simulator/isa/sequencer.h"
#include "simulator/spec/spec.h"
#include "simulator/timing/execution_samples.h"
#include "simulator/timing/timeline.h"

namespace npukit::sim {

// Times the executions of one program. Times depend only on which commands are issued and at what
// sizes. If an execution issues the same as the one before it, the timeline is reused.
class Timer {
 public:
  // Both must outlive it.
  Timer(const Spec& spec, const Program& program);

  absl::Status Time(const AddressMap& memory);

  // May predict a long execution from earlier ones. Its timeline then has kernels and no commands.
  absl::Status TimeOrPredict(const AddressMap& memory);

  // Never reuses a timeline, and also checks for hazards.
  absl::Status TimeAndCheck(const AddressMap& memory);

  const Timeline& timeline() const { return is_predicted_ ? predicted_ : timeline_; }

 private:
  absl::Status Simulate(const AddressMap& memory);

  const Spec& spec_;
  const Program& program_;
  Sequencer sequencer_;

  // The kernels whose loop bounds come from memory. All others issue the same in every execution.
  std::vector<const Kernel*> dynamic_kernels_;

  // The index and the sizes of each command that those kernels issue: for `timeline_` (empty if
  // that is not known), and for the execution that is being timed.
  std::vector<int64_t> cached_key_;
  std::vector<int64_t> key_;

  Timeline timeline_;

  ExecutionSamples samples_;
  Timeline predicted_;
  bool is_predicted_ = false;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_TIMING_TIMER_H_
