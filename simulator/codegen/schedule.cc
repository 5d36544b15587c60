#include "simulator/codegen/schedule.h"

#include <algorithm>
#include <array>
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

// Places kernels in the scratchpad so that each can load while earlier ones still run. The top
// quarter is for small kernels that multiply no weights, which would otherwise stand in the way of
// the weights that are fetched ahead for the next product.
class ScratchpadPlanner {
 public:
  explicit ScratchpadPlanner(int64_t capacity)
      : capacity_(capacity / kAlignment * kAlignment),
        divide_(RoundUp(capacity_ * 3 / 4, kAlignment)) {}

  // Returns how many kernels must retire before the kernel's place is free.
  int32_t Add(Kernel& kernel, int32_t count) {
    const auto uses = [&](Queue queue) {
      return std::ranges::count(kernel.commands, queue, &Command::queue) > 0;
    };
    const int64_t bytes = kernel.scratchpad_bytes;
    const bool small = bytes <= capacity_ - divide_ && !(uses(kMatrix) && uses(kPrefetch));
    const int64_t low = small ? divide_ : 0;
    const int64_t high = small || bytes > divide_ / 2 ? capacity_ : divide_;
    int64_t& next = next_[small ? 1 : 0];
    // A large kernel keeps to the ends, so that the one after it finds room at the other.
    const bool follows = next >= low && next + bytes <= high && (small || bytes <= divide_ / 4);
    int32_t free = count;
    for (const int64_t base : {follows ? next : low, low, high - bytes}) {
      int32_t last = 0;
      users_.Update(base, base + bytes, [&](int32_t user) { last = std::max(last, user); });
      if (last >= free) continue;
      free = last;
      kernel.scratchpad_base = base;
    }
    next = kernel.scratchpad_base + bytes;
    users_.Assign(kernel.scratchpad_base, next, count);
    return free;
  }

 private:
  const int64_t capacity_;
  const int64_t divide_;
  std::array<int64_t, 2> next_ = {};
  RangeMap<int32_t> users_;
};

}  // namespace

absl::Status Schedule(const Spec& spec, Program& program) {
  const int64_t capacity = spec.scratchpad.bytes;
  MemoryGuards memory;
  ScratchpadPlanner scratchpad(capacity);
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
    const int32_t free = scratchpad.Add(kernel, count);
    for (const Command& command : kernel.commands) {
      if (command.written_tiles() == 0) continue;
      kernel.await[command.queue] = std::max(kernel.await[command.queue], free);
    }
  }
  return absl::OkStatus();
}

}  // namespace npukit::sim
