#include "simulator/report/profiler.h"

#include <algorithm>

namespace npukit::sim {

void Profiler::Record(const std::shared_ptr<const Program>& program, const Timeline& timeline) {
  if (options_.profile) AddToProfile(program, timeline);
  if (options_.trace) AddToTrace(program, timeline);
}

void Profiler::AddToProfile(const std::shared_ptr<const Program>& program,
                            const Timeline& timeline) {
  auto record = std::ranges::find(programs_, program, &ProgramRecord::program);
  if (record == programs_.end()) {
    record = programs_.insert(
        record, {program, 0, std::vector<Activity>(timeline.kernels.size()), timeline});
  }
  ++record->executions;
  double previous = 0;
  for (size_t i = 0; i < timeline.kernels.size(); ++i) {
    const KernelTiming& kernel = timeline.kernels[i];
    record->kernels[i] += {kernel.retired - previous, kernel.work};
    previous = kernel.retired;
  }
}

void Profiler::AddToTrace(const std::shared_ptr<const Program>& program, const Timeline& timeline) {
  int64_t commands = 0;
  int32_t kernels = 0;
  while (kernels < std::ssize(timeline.kernels) && commands <= options_.max_traced_commands / 2)
    commands += timeline.kernels[kernels++].commands;
  if (traced_commands_ + commands > options_.max_traced_commands &&
      std::ranges::count(trace_, program, &TracedExecution::program) > 0) {
    return;
  }
  trace_.push_back({program, counters_.cycles() + counters_.launch_cycles(), timeline});
  for (std::vector<Task>& queue : trace_.back().timeline.queues) {
    std::erase_if(queue, [&](const Task& task) { return task.kernel >= kernels; });
    queue.shrink_to_fit();
  }
  traced_commands_ += commands;
}

}  // namespace npukit::sim
