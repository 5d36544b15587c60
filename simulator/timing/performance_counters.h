// The device's clock and its other counters, which cover all that it has done since it was opened.
#ifndef NPUKIT_SIMULATOR_TIMING_PERFORMANCE_COUNTERS_H_
#define NPUKIT_SIMULATOR_TIMING_PERFORMANCE_COUNTERS_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "sdk/device/description.h"
#include "simulator/spec/spec.h"
#include "simulator/timing/costs.h"
#include "simulator/timing/timeline.h"

namespace npukit::sim {

// The work that one chip did in some span of time.
struct Activity {
  double cycles = 0;
  Work work;

  Activity& operator+=(const Activity& other);
};

// An estimate, in joules for all chips.
struct Energy {
  double matrix = 0;
  double vector = 0;
  double scratchpad = 0;
  double shared_memory = 0;
  double dram = 0;
  double link = 0;
  double idle = 0;

  // Each of the above, under the name that reports give it.
  std::vector<std::pair<std::string_view, double>> Parts() const;
  double total() const;
};

// Counts are those of the mean chip. All chips keep the same time.
struct PerformanceCounters {
  Spec spec;
  int chips = 1;

  int64_t execute_cycles = 0;   // Launches included.
  int64_t transfer_cycles = 0;  // Of host transfers, and of copies between buffers.
  int64_t executions = 0;
  int64_t commands = 0;
  int64_t host_bytes = 0;
  int64_t peak_memory_bytes = 0;
  Work work;

  // The clock. Executions and transfers happen one after another, each for a whole number of
  // cycles.
  int64_t cycles() const { return execute_cycles + transfer_cycles; }

  // What an execution waits before its first command can start.
  double launch_cycles() const { return spec.Cycles(spec.launch_ns); }

  // `mean_work` is for an execution in which the chips' work differs.
  void AddExecution(const Timeline& timeline, const std::optional<Work>& mean_work = {});

  // `bytes` are those of one chip, since each has its own path to the host.
  void AddHostTransfer(int64_t bytes);

  // From DRAM to DRAM, so each byte is moved twice.
  void AddCopy(int64_t bytes);

  Energy EnergyOf(const Activity& activity) const;

  // As the device ABI reports them, with amounts of work summed over the chips.
  Counters ToCounters() const;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_TIMING_PERFORMANCE_COUNTERS_H_
