#include "simulator/timing/timeline.h"

#include <algorithm>
#include <array>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "simulator/isa/sequencer.h"
#include "simulator/timing/busiest_chip.h"

namespace npukit::sim {
namespace {

// The semaphores of one slot of a tile ring. Each count is a position in a queue, from 1.
struct Semaphores {
  Queue writer = kLoad;
  uint32_t written = 0;   // The command of `writer` that last wrote the slot.
  QueueCounts used = {};  // For each queue, its last command that read or wrote the slot.
};

// Makes `task` wait for the last writer of each tile that it reads and for every user of each tile
// that it writes, and then records it as a user. It is the `count`th command of its queue.
void Synchronize(const Command& command, const Sequencer& sequencer, uint32_t count,
                 std::vector<Semaphores>& slots, Task& task) {
  for (int i = 0; i < kMaxTiles; ++i) {
    const TileOperand tile = command.tiles[i];
    if (!tile.present()) continue;
    Semaphores& slot = slots[sequencer.Slot(tile)];
    if (i < command.written_tiles()) {
      for (int queue = 0; tile.wait && queue < kQueues; ++queue) {
        task.after[queue] = std::max(task.after[queue], slot.used[queue]);
      }
      slot.writer = command.queue;
      slot.written = count;
    } else if (tile.wait) {
      task.after[slot.writer] = std::max(task.after[slot.writer], slot.written);
    }
    slot.used[command.queue] = count;
  }
  // A command need not wait for its own queue, whose commands take effect in order anyway.
  task.after[command.queue] = 0;
}

// Finds the loads of one kernel that share a read of memory. They must lie at the same position
// among their cores' commands. All cores then meet their multicasts in one order, and so cannot
// wait for each other in a circle.
class MulticastMatcher {
 public:
  explicit MulticastMatcher(Timeline& timeline) : receivers_(timeline.receivers) {}

  // Returns whether an earlier core already reads the same tile.
  bool Join(int64_t position, const Arguments<int64_t>& at, Task& task) {
    const auto [entry, added] = known_.try_emplace(
        {position, task.command, at.rows, at.columns, at.offset, at.first_row, at.origin},
        receivers_.size());
    if (added) receivers_.push_back(0);
    task.multicast = entry->second;
    ++receivers_[task.multicast];
    return !added;
  }

 private:
  std::vector<int32_t>& receivers_;
  absl::flat_hash_map<std::array<int64_t, 7>, int32_t> known_;
};

}  // namespace

absl::Status IssueCommands(const Spec& spec, const Program& program, const AddressMap& memory,
                           Timeline& timeline) {
  timeline.queues.resize(spec.cores * kQueues);
  for (std::vector<Task>& queue : timeline.queues) queue.clear();
  timeline.kernels.assign(program.kernels.size(), {});
  timeline.receivers.clear();
  Sequencer sequencer;
  std::vector<Semaphores> slots;
  int64_t commands = 0;
  const BusiestChips busiest(program, memory);
  for (int32_t index = 0; index < std::ssize(program.kernels); ++index) {
    const Kernel& kernel = program.kernels[index];
    KernelTiming& timing = timeline.kernels[index];
    timing.chip = busiest.Of(kernel).chip;
    MulticastMatcher multicasts(timeline);
    for (int core = 0; core < kernel.cores; ++core) {
      const int64_t before = commands;
      std::vector<Task>* queues =
          &timeline.queues[(kernel.first_core + core) % spec.cores * kQueues];
      sequencer.Start(kernel, memory, timing.chip, core);
      slots.assign(sequencer.slot_count(), {});
      while (const Command* command = sequencer.Next()) {
        if (++commands > kMaxCommands) {
          return absl::ResourceExhaustedError(absl::StrCat(
              "graph ", program.name, " issues more than ", kMaxCommands,
              " commands in one execution; use a smaller chunk or a larger scratchpad"));
        }
        std::vector<Task>& queue = queues[command->queue];
        Task& task = queue.emplace_back();
        task.kernel = index;
        task.command = command - kernel.commands.data();
        task.cost = CommandCost(spec, *command, sequencer.arguments(), timing.work);
        if (command->multicast && multicasts.Join(commands - before, sequencer.arguments(), task)) {
          // The first receiver has counted the read.
          (task.cost.channel == kDramChannel ? timing.work.dram_bytes : timing.work.shared_bytes) -=
              task.cost.bytes;
        }
        Synchronize(*command, sequencer, queue.size(), slots, task);
        ++timing.commands;
      }
    }
  }
  return absl::OkStatus();
}

std::optional<Work> MeanWork(const Program& program, const AddressMap& memory,
                             const Timeline& timeline) {
  if (program.routings.empty() || !program.routings[0].local.present()) return std::nullopt;
  const BusiestChips busiest(program, memory);
  Work sum;
  for (size_t i = 0; i < timeline.kernels.size(); ++i) {
    Work work = timeline.kernels[i].work;
    if (work.matrix_flops > 0) {
      const BusiestChip chip = busiest.Of(program.kernels[i]);
      work.matrix_flops *= chip.mean_choices;
      work.dram_bytes *= chip.mean_experts;
      work.scratchpad_bytes *= chip.mean_experts;
    }
    sum += work;
  }
  return sum;
}

}  // namespace npukit::sim
