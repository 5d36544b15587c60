#include "simulator/codegen/schedule.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "simulator/isa/range_map.h"

namespace npukit::sim {
namespace {

void LayOutRings(Kernel& kernel) {
  kernel.scratchpad_bytes = 0;
  for (TileRing& ring : kernel.rings) {
    ring.offset = kernel.scratchpad_bytes;
    kernel.scratchpad_bytes += ring.slots * ring.slot_bytes();
  }
}

// The numbers of kernels that must retire before a range may be read, and written.
struct Guard {
  int32_t read = 0;
  int32_t write = 0;
};

class MemoryGuards {
 public:
  // `count` is the number of kernels up to and including this one.
  void Add(Kernel& kernel, int32_t count) {
    ForEachUse(kernel, [&](Queue queue, bool writes, const Guard& guard) {
      kernel.await[queue] = std::max(kernel.await[queue], writes ? guard.write : guard.read);
    });
    ForEachUse(kernel, [&](Queue, bool writes, Guard& guard) {
      guard.write = count;
      if (writes) guard.read = count;
    });
  }

 private:
  template <typename Visit>
  void ForEachUse(const Kernel& kernel, Visit visit) {
    for (const Command& command : kernel.commands) {
      const auto use = [&](const Region& region, bool writes) {
        if (!region.present() || region.constant) return;
        guards_[{region.space, region.buffer}].Update(
            region.offset, region.offset + region.bytes,
            [&](Guard& guard) { visit(command.queue, writes, guard); });
      };
      use(command.memory.region, command.opcode == Opcode::kStore);
      use(command.memory.table, false);
      use(command.target, true);
    }
  }

  std::map<std::pair<Space, int32_t>, RangeMap<Guard>> guards_;
};

}  // namespace

absl::Status Schedule(const Spec& spec, Program& program) {
  const int64_t capacity = spec.scratchpad.bytes;
  MemoryGuards memory;
  RangeMap<int32_t> scratchpad;  // The kernels that must retire before a range is free.
  int64_t next_byte = 0;
  int64_t next_core = 0;
  int32_t count = 0;
  for (Kernel& kernel : program.kernels) {
    ++count;
    LayOutRings(kernel);
    if (kernel.scratchpad_bytes > capacity) {
      for (TileRing& ring : kernel.rings) ring.slots = 1;
      LayOutRings(kernel);
    }
    if (kernel.scratchpad_bytes > capacity) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "graph ", program.name, ": one tile of ", kernel.op, " \"", kernel.label, "\" needs ",
          kernel.scratchpad_bytes, " bytes, and `scratchpad.bytes` is ", capacity));
    }
    kernel.first_core = kernel.cores == spec.cores ? 0 : next_core;
    next_core = (kernel.first_core + kernel.cores) % spec.cores;
    memory.Add(kernel, count);
    if (kernel.rings.empty()) continue;

    // Kernels take the scratchpad in turn, as a ring, so that each can load while earlier ones run.
    kernel.scratchpad_base = next_byte + kernel.scratchpad_bytes <= capacity ? next_byte : 0;
    next_byte = kernel.scratchpad_base + kernel.scratchpad_bytes;
    int32_t free = 0;
    scratchpad.Update(kernel.scratchpad_base, next_byte,
                      [&](int32_t user) { free = std::max(free, user); });
    scratchpad.Assign(kernel.scratchpad_base, next_byte, count);
    for (const Command& command : kernel.commands) {
      if (command.written_tiles() == 0) continue;
      kernel.await[command.queue] = std::max(kernel.await[command.queue], free);
    }
  }
  return absl::OkStatus();
}

}  // namespace npukit::sim
