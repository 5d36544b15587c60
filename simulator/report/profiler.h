// Keeps what the reports need to know of each execution.
#ifndef NPUKIT_SIMULATOR_REPORT_PROFILER_H_
#define NPUKIT_SIMULATOR_REPORT_PROFILER_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "simulator/isa/program.h"
#include "simulator/timing/performance_counters.h"
#include "simulator/timing/timeline.h"

namespace npukit::sim {

struct ProgramRecord {
  std::shared_ptr<const Program> program;
  int64_t executions = 0;

  // Summed over the executions. Kernels overlap, so each is charged the cycles from the end of the
  // one before it to its own end. These add up to the time of the program.
  std::vector<Activity> kernels;

  Timeline first;  // Of the first execution.
};

struct TracedExecution {
  std::shared_ptr<const Program> program;
  double start = 0;  // After the launch, in cycles since the device was opened.
  Timeline timeline;
};

struct ProfilerOptions {
  bool profile = false;
  bool trace = false;

  // A trace keeps executions up to this many commands, and always each program's first. Of an
  // execution it keeps the commands of the first kernels, up to half that number.
  int64_t max_traced_commands = 100'000;
};

class Profiler {
 public:
  // `counters` must outlive it.
  Profiler(const PerformanceCounters& counters, const ProfilerOptions& options)
      : counters_(counters), options_(options) {}

  // Call it before the execution is added to the counters, whose clock gives its start.
  void Record(const std::shared_ptr<const Program>& program, const Timeline& timeline);

  const PerformanceCounters& counters() const { return counters_; }

  // Each is empty unless its option is set.
  const std::vector<ProgramRecord>& programs() const { return programs_; }
  const std::vector<TracedExecution>& trace() const { return trace_; }

 private:
  void AddToProfile(const std::shared_ptr<const Program>& program, const Timeline& timeline);
  void AddToTrace(const std::shared_ptr<const Program>& program, const Timeline& timeline);

  const PerformanceCounters& counters_;
  ProfilerOptions options_;
  std::vector<ProgramRecord> programs_;
  std::vector<TracedExecution> trace_;
  int64_t traced_commands_ = 0;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_REPORT_PROFILER_H_
