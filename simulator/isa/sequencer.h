#ifndef NPUKIT_SIMULATOR_ISA_SEQUENCER_H_
#define NPUKIT_SIMULATOR_ISA_SEQUENCER_H_

#include <cstdint>
#include <vector>

#include "simulator/isa/address.h"
#include "simulator/isa/program.h"

namespace npukit::sim {

// Runs one core's scalar instructions and yields its commands. The executor, the timing model and
// the hazard check all get their commands here.
//
//   sequencer.Start(kernel, memory, chip, core);
//   while (const Command* command = sequencer.Next()) Use(*command, sequencer.arguments());
class Sequencer {
 public:
  // `core` counts from the kernel's first core.
  void Start(const Kernel& kernel, const AddressMap& memory, int chip, int core);

  // Null at the end of the kernel.
  const Command* Next();

  const Arguments<int64_t>& arguments() const { return arguments_; }

  // The slots of all of the kernel's rings are numbered together, from 0 to slot_count().
  int slot_count() const { return slot_count_; }
  int Slot(TileOperand tile) const { return rings_[tile.ring].first + rings_[tile.ring].current; }

  // From the kernel's scratchpad base.
  int64_t SlotOffset(TileOperand tile) const {
    const RingState& ring = rings_[tile.ring];
    return ring.offset + ring.current * ring.slot_bytes;
  }

 private:
  struct RingState {
    int first;
    int current;
    int64_t offset;
    int64_t slot_bytes;
  };

  int64_t ScanSpans(const Instruction& instruction) const;
  int64_t CountRouted(const Command& load) const;

  const Kernel* kernel_ = nullptr;
  const AddressMap* memory_ = nullptr;
  size_t next_ = 0;
  std::vector<int64_t> registers_;
  std::vector<RingState> rings_;
  int slot_count_ = 0;
  Arguments<int64_t> arguments_;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_ISA_SEQUENCER_H_
