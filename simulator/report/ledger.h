// The account of all that a device has done since it was opened.
#ifndef NPUKIT_SIMULATOR_REPORT_LEDGER_H_
#define NPUKIT_SIMULATOR_REPORT_LEDGER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sdk/device/description.h"
#include "simulator/isa/program.h"
#include "simulator/spec/spec.h"
#include "simulator/timing/costs.h"
#include "simulator/timing/timeline.h"

namespace npukit::sim {

// A trace keeps the commands of whole executions up to this many, and at least those of each
// program's first execution.
inline constexpr int64_t kMaxTracedCommands = 500'000;

// An estimate, in joules for all chips.
struct Energy {
  double matrix = 0;
  double vector = 0;
  double scratchpad = 0;
  double shared_memory = 0;
  double dram = 0;
  double link = 0;
  double idle = 0;

  std::vector<std::pair<std::string_view, double>> Parts() const;
  double total() const;
};

// What some kernels did on one chip. Kernels overlap, so each is charged the cycles from the
// retirement of the one before it to its own, and the charges add up to the time of the program.
struct Charge {
  double cycles = 0;
  Work work;

  Charge& operator+=(const Charge& other);
};

struct ProgramRecord {
  std::shared_ptr<const Program> program;
  int64_t executions = 0;
  std::vector<Charge> kernels;  // Summed over the executions.
  Timeline first;               // Of the first execution.
};

struct TracedExecution {
  std::shared_ptr<const Program> program;
  double start = 0;  // After the launch, in cycles since the device was opened.
  Timeline timeline;
};

struct Ledger {
  Spec spec;
  int chips = 1;
  bool profiles = false;
  bool traces = false;

  int64_t execute_cycles = 0;  // Launches included.
  int64_t transfer_cycles = 0;
  int64_t executions = 0;
  int64_t commands = 0;
  int64_t host_bytes = 0;
  int64_t peak_memory_bytes = 0;
  Work work;

  std::vector<ProgramRecord> programs;  // If `profiles`.
  std::vector<TracedExecution> trace;   // If `traces`.
  int64_t traced_commands = 0;

  int64_t cycles() const { return execute_cycles + transfer_cycles; }

  void AddExecution(const std::shared_ptr<const Program>& program, const Timeline& timeline);

  // `bytes` are those of one chip, since each has its own path to the host.
  void AddHostTransfer(int64_t bytes);
  void AddCopy(int64_t bytes);

  Energy EnergyOf(const Charge& charge) const;
  Counters ToCounters() const;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_REPORT_LEDGER_H_
