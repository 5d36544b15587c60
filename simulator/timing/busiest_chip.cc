#include "simulator/timing/busiest_chip.h"

#include <algorithm>
#include <utility>

namespace npukit::sim {
namespace {

// The numbers of a chip's experts that are chosen, and of the choices that go to them.
std::pair<int64_t, int64_t> LoadOf(const Routing& routing, const AddressMap& memory, int chip) {
  const std::byte* const local = memory.Resolve(routing.local, chip);
  const std::byte* const live =
      routing.live.present() ? memory.Resolve(routing.live, chip) : nullptr;
  std::vector<bool> chosen(routing.expert_count);
  int64_t choices = 0;
  for (int64_t pair = 0; pair < routing.tokens * routing.choices; ++pair) {
    const int32_t expert = ReadIndex(local, pair);
    if (expert < 0 || expert >= routing.expert_count) continue;
    if (live != nullptr && ReadIndex(live, pair / routing.choices) == 0) continue;
    chosen[expert] = true;
    ++choices;
  }
  return {std::ranges::count(chosen, true), choices};
}

}  // namespace

BusiestChip FindBusiestChip(const Routing& routing, int chips, const AddressMap& memory) {
  BusiestChip busiest;
  if (!routing.local.present()) return busiest;
  std::pair<int64_t, int64_t> most;
  double experts = 0;
  double choices = 0;
  for (int chip = 0; chip < chips; ++chip) {
    const std::pair<int64_t, int64_t> load = LoadOf(routing, memory, chip);
    experts += load.first;
    choices += load.second;
    if (load <= most) continue;
    most = load;
    busiest.chip = chip;
  }
  if (most.first == 0) return busiest;
  return {busiest.chip, experts / chips / most.first, choices / chips / most.second};
}

BusiestChips::BusiestChips(const Program& program, const AddressMap& memory) {
  for (const Routing& routing : program.routings)
    by_routing_.push_back(FindBusiestChip(routing, program.chips, memory));
}

}  // namespace npukit::sim
