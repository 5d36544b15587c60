#include "simulator/timing/hazards.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "simulator/isa/patches.h"
#include "simulator/isa/range_map.h"
#include "simulator/isa/sequencer.h"

namespace npukit::sim {
namespace {

// For every queue of the chip, how many commands are known to have finished.
using VectorClock = std::vector<uint32_t>;

void Join(VectorClock& clock, const VectorClock& other) {
  for (size_t i = 0; i < clock.size(); ++i) clock[i] = std::max(clock[i], other[i]);
}

// The `count`th command of a queue.
struct CommandId {
  int queue = 0;
  uint32_t count = 0;
};

struct AccessHistory {
  CommandId writer;
  std::vector<CommandId> readers;  // Each queue's last read since that write.
};

class HazardChecker {
 public:
  HazardChecker(const Program& program, const AddressMap& memory, const Timeline& timeline)
      : program_(program),
        memory_(memory),
        timeline_(timeline),
        latest_(timeline.queues.size(), VectorClock(timeline.queues.size())),
        scratchpads_(timeline.queues.size() / kQueues) {}

  absl::Status Run() {
    retired_.emplace_back(latest_.size());
    for (const Kernel& kernel : program_.kernels) {
      chip_ = timeline_.kernels[retired_.size() - 1].chip;
      for (int core = 0; core < kernel.cores && status_.ok(); ++core) RunCore(kernel, core);
      VectorClock& issued = retired_.emplace_back();
      for (size_t queue = 0; queue < latest_.size(); ++queue)
        issued.push_back(latest_[queue][queue]);
    }
    return status_;
  }

 private:
  void RunCore(const Kernel& kernel, int rank) {
    const int core = (kernel.first_core + rank) % scratchpads_.size();
    std::map<std::pair<int, uint32_t>, VectorClock> clocks;
    sequencer_.Start(kernel, memory_, chip_, rank);
    while (const Command* command = status_.ok() ? sequencer_.Next() : nullptr) {
      const int queue = core * kQueues + command->queue;
      VectorClock& clock = latest_[queue];
      current_ = {queue, ++clock[queue]};
      Join(clock, retired_[kernel.await[command->queue]]);
      const QueueCounts& after = timeline_.queues[queue][current_.count - 1].after;
      for (int other = 0; other < kQueues; ++other) {
        if (after[other] > 0) Join(clock, clocks.at({other, after[other]}));
      }
      clocks[{command->queue, current_.count}] = clock;

      // Reads come first, since a command may write what it reads.
      for (int i = kMaxTiles - 1; i >= 0; --i) {
        const TileOperand tile = command->tiles[i];
        if (!tile.present()) continue;
        const TileRing& ring = kernel.rings[tile.ring];
        const int64_t begin = kernel.scratchpad_base + sequencer_.SlotOffset(tile);
        Touch(scratchpads_[core], begin, begin + ring.slot_bytes(),
              {.writes = i < command->written_tiles(), .starts_empty = true, .name = ring.name});
      }
      if (command->is_transfer()) TouchMemory(*command, sequencer_.arguments());
    }
  }

  void TouchMemory(const Command& command, const Arguments<int64_t>& arguments) {
    const Access& access = command.memory;
    const bool writes = command.opcode == Opcode::kStore;
    const int64_t size = SizeOf(access.region.dtype);
    if (access.patches.present()) {
      return ForEachPatchRun(access, arguments, [&](const PatchRun& run) {
        if (run.start >= 0)
          TouchRegion(access.region, run.start * size, (run.start + run.count) * size, false);
      });
    }
    if (access.table.present()) TouchRegion(access.table, 0, access.table.bytes, false);
    const bool dense = access.column_stride <= 1;
    const int64_t run = access.column_stride == 1 ? arguments.columns * size : size;
    for (int64_t row = 0; row < arguments.rows; ++row) {
      const int64_t start = memory_.RowStart(access, arguments, row, chip_);
      for (int64_t column = 0; start >= 0 && column < (dense ? 1 : arguments.columns); ++column) {
        const int64_t begin = (start + column * access.column_stride) * size;
        TouchRegion(access.region, begin, begin + run, writes);
        if (command.target.present()) TouchRegion(command.target, begin, begin + run, true);
      }
    }
  }

  void TouchRegion(const Region& region, int64_t begin, int64_t end, bool writes) {
    if (end > region.bytes) return Fail("reaches past the end of a value", {});
    if (region.constant) return;
    Touch(regions_[{region.space, region.buffer}], region.offset + begin, region.offset + end,
          {.writes = writes,
           .starts_empty = region.space != Space::kBuffer,
           .name = region.space == Space::kShared ? "shared memory" : "DRAM"});
  }

  struct Use {
    bool writes;
    bool starts_empty;  // Whether it is an error to read what no command has written.
    std::string_view name;
  };

  void Touch(RangeMap<AccessHistory>& ranges, int64_t begin, int64_t end, const Use& use) {
    const auto pending = [&](CommandId id) { return latest_[current_.queue][id.queue] < id.count; };
    ranges.Update(begin, end, [&](AccessHistory& history) {
      if (use.writes) {
        history.readers.push_back(history.writer);
        const auto user = std::ranges::find_if(history.readers, pending);
        if (user != history.readers.end()) {
          Fail(absl::StrCat("overwrites live data in ", use.name), *user);
        }
        return;
      }
      if (pending(history.writer) || (use.starts_empty && history.writer.count == 0)) {
        Fail(absl::StrCat("reads ", use.name, " before its data has landed"), history.writer);
      }
      const auto reader = std::ranges::find(history.readers, current_.queue, &CommandId::queue);
      (reader != history.readers.end() ? *reader : history.readers.emplace_back()) = current_;
    });
    if (use.writes) ranges.Assign(begin, end, {.writer = current_});
  }

  std::string Describe(CommandId id) const {
    const Task& task = timeline_.queues[id.queue][id.count - 1];
    const Kernel& kernel = program_.kernels[task.kernel];
    return absl::StrCat(NameOf(kernel.commands[task.command]), " of kernel ", task.kernel, " \"",
                        kernel.label, "\" on core ", id.queue / kQueues);
  }

  void Fail(std::string_view what, CommandId other) {
    if (!status_.ok()) return;
    status_ = absl::InternalError(absl::StrCat(
        "hazard in ", program_.name, ": the ", Describe(current_), " ", what,
        other.count > 0 ? absl::StrCat("; it does not wait for the ", Describe(other)) : ""));
  }

  const Program& program_;
  const AddressMap& memory_;
  const Timeline& timeline_;
  Sequencer sequencer_;
  int chip_ = 0;
  CommandId current_;
  std::vector<VectorClock> latest_;   // For each queue, the clock after its latest command.
  std::vector<VectorClock> retired_;  // At n, the clock once n kernels have retired.
  std::vector<RangeMap<AccessHistory>> scratchpads_;
  std::map<std::pair<Space, int32_t>, RangeMap<AccessHistory>> regions_;
  absl::Status status_;
};

}  // namespace

absl::Status CheckHazards(const Program& program, const AddressMap& memory,
                          const Timeline& timeline) {
  return HazardChecker(program, memory, timeline).Run();
}

}  // namespace npukit::sim
