// One execution of a program, as the commands that each queue of each core receives.
#ifndef NPUKIT_SIMULATOR_TIMING_TIMELINE_H_
#define NPUKIT_SIMULATOR_TIMING_TIMELINE_H_

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "simulator/isa/address.h"
#include "simulator/isa/program.h"
#include "simulator/spec/spec.h"
#include "simulator/timing/costs.h"

namespace npukit::sim {

// Bounds the host memory that timing takes, at about 3 GB.
inline constexpr int64_t kMaxCommands = int64_t{1} << 25;

// For each queue of a core, a number of commands from its start.
using QueueCounts = std::array<uint32_t, kQueues>;

// One issued command.
struct Task {
  Cost cost;
  QueueCounts after = {};  // The commands of its core that must finish first.
  int32_t kernel = 0;
  uint16_t command = 0;    // Which of that kernel's commands it is.
  int32_t multicast = -1;  // Which of the timeline's multicasts it receives, if any.

  // In cycles from the launch: when it starts, when its queue can start the next command, and when
  // its result can be used.
  double start = 0;
  double release = 0;
  double finish = 0;
};

struct KernelTiming {
  int chip = 0;  // The busiest, whose commands are timed.
  Work work;
  int64_t commands = 0;
  double retired = 0;  // When it and every kernel before it had finished.
};

// One timeline stands for all chips: see busiest_chip.h. Issuing into a timeline again reuses its
// allocations.
struct Timeline {
  std::vector<std::vector<Task>> queues;  // At core * kQueues + queue.
  std::vector<KernelTiming> kernels;
  std::vector<int32_t> receivers;  // For each multicast, the number of its cores.

  double cycles() const { return kernels.empty() ? 0 : kernels.back().retired; }
};

// Runs the sequencers, and gives each command its cost and its waits but no times yet. The only
// values that it reads from `memory` are spans and routes, which set loop bounds.
absl::Status IssueCommands(const Spec& spec, const Program& program, const AddressMap& memory,
                           Timeline& timeline);

// The work of the mean chip, if chips differ. Of the experts' products, it is the busiest chip's,
// scaled by the loads.
std::optional<Work> MeanWork(const Program& program, const AddressMap& memory,
                             const Timeline& timeline);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_TIMING_TIMELINE_H_
