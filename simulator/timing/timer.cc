#include "simulator/timing/timer.h"

#include <algorithm>

#include "sdk/base/status.h"
#include "simulator/timing/busiest_chip.h"
#include "simulator/timing/event_loop.h"
#include "simulator/timing/hazards.h"

namespace npukit::sim {

Timer::Timer(const Spec& spec, const Program& program)
    : spec_(spec), program_(program), samples_(program) {
  for (const Kernel& kernel : program.kernels) {
    const auto reads_memory = [](const Instruction& each) { return each.op >= ScalarOp::kNextKey; };
    if (std::ranges::any_of(kernel.code, reads_memory)) dynamic_kernels_.push_back(&kernel);
  }
}

absl::Status Timer::Time(const AddressMap& memory) {
  constexpr int64_t kEndOfStream = -1;
  key_ = {kEndOfStream};
  const BusiestChips busiest(program_, memory);
  for (const Kernel* kernel : dynamic_kernels_) {
    for (int core = 0; core < kernel->cores; ++core) {
      sequencer_.Start(*kernel, memory, busiest.Of(*kernel).chip, core);
      while (const Command* command = sequencer_.Next()) {
        // A command adds four numbers. If there are too many, the simulation gives the error.
        if (std::ssize(key_) > 4 * kMaxCommands) return Simulate(memory);
        const Arguments<int64_t>& arguments = sequencer_.arguments();
        key_.insert(key_.end(), {command - kernel->commands.data(), arguments.rows,
                                 arguments.columns, arguments.depth});
      }
      key_.push_back(kEndOfStream);
    }
  }
  if (key_ == cached_key_) return absl::OkStatus();
  NPUKIT_RETURN_IF_ERROR(Simulate(memory));
  cached_key_.swap(key_);
  return absl::OkStatus();
}

absl::Status Timer::TimeOrPredict(const AddressMap& memory) {
  const ExecutionSamples::Size size = samples_.SizeOf(memory);
  is_predicted_ = samples_.Predict(size, predicted_.kernels);
  if (is_predicted_) return absl::OkStatus();
  NPUKIT_RETURN_IF_ERROR(Time(memory));
  samples_.Add(size, timeline_.kernels);
  return absl::OkStatus();
}

absl::Status Timer::TimeAndCheck(const AddressMap& memory) {
  NPUKIT_RETURN_IF_ERROR(Simulate(memory));
  return CheckHazards(program_, memory, timeline_);
}

absl::Status Timer::Simulate(const AddressMap& memory) {
  cached_key_.clear();
  NPUKIT_RETURN_IF_ERROR(IssueCommands(spec_, program_, memory, timeline_));
  return SimulateEvents(spec_, program_, timeline_);
}

}  // namespace npukit::sim
