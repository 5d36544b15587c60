// With expert parallelism the chips' work differs between one collective and the next. They all
// wait there for the busiest, so its commands give the time.
#ifndef NPUKIT_SIMULATOR_TIMING_BUSIEST_CHIP_H_
#define NPUKIT_SIMULATOR_TIMING_BUSIEST_CHIP_H_

#include <vector>

#include "simulator/isa/address.h"
#include "simulator/isa/program.h"

namespace npukit::sim {

struct BusiestChip {
  int chip = 0;

  // The mean chip's number of experts in use, and of choices that go to them, over this chip's.
  double mean_experts = 1;
  double mean_choices = 1;
};

// That with the most experts in use, and then the most choices.
BusiestChip FindBusiestChip(const Routing& routing, int chips, const AddressMap& memory);

class BusiestChips {
 public:
  BusiestChips(const Program& program, const AddressMap& memory);

  // The first chip, for a kernel that is the same on all.
  BusiestChip Of(const Kernel& kernel) const {
    return kernel.routing < 0 ? BusiestChip() : by_routing_[kernel.routing];
  }

 private:
  std::vector<BusiestChip> by_routing_;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_TIMING_BUSIEST_CHIP_H_
