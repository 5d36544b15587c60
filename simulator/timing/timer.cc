#include "simulator/timing/timer.h"

#include <algorithm>

#include "sdk/base/status.h"
#include "simulator/timing/event_loop.h"
#include "simulator/timing/hazards.h"

namespace npukit::sim {

Timer::Timer(const Spec& spec, const Program& program) : spec_(spec), program_(program) {
  for (const Kernel& kernel : program.kernels) {
    if (std::ranges::count(kernel.code, ScalarOp::kNextKey, &Instruction::op) > 0) {
      varying_.push_back(&kernel);
    }
  }
}

absl::Status Timer::Time(const AddressMap& memory) {
  constexpr int64_t kEndOfStream = -1;
  issuing_ = {kEndOfStream};
  for (const Kernel* kernel : varying_) {
    for (int core = 0; core < kernel->cores; ++core) {
      sequencer_.Start(*kernel, memory, 0, core);
      while (const Command* command = sequencer_.Next()) {
        // Past the limit, the simulation reports the error.
        if (std::ssize(issuing_) > 4 * kMaxCommands) return Simulate(memory);
        const Arguments<int64_t>& arguments = sequencer_.arguments();
        issuing_.insert(issuing_.end(), {command - kernel->commands.data(), arguments.rows,
                                         arguments.columns, arguments.depth});
      }
      issuing_.push_back(kEndOfStream);
    }
  }
  if (issuing_ == issued_) return absl::OkStatus();
  NPUKIT_RETURN_IF_ERROR(Simulate(memory));
  issued_.swap(issuing_);
  return absl::OkStatus();
}

absl::Status Timer::TimeAndCheck(const AddressMap& memory) {
  NPUKIT_RETURN_IF_ERROR(Simulate(memory));
  return CheckHazards(program_, memory, timeline_);
}

absl::Status Timer::Simulate(const AddressMap& memory) {
  issued_.clear();
  NPUKIT_RETURN_IF_ERROR(IssueCommands(spec_, program_, memory, timeline_));
  return SimulateEvents(spec_, program_, timeline_);
}

}  // namespace npukit::sim
