// What one command costs on an idle chip. Code generation chooses tiles by the same costs.
#ifndef NPUKIT_SIMULATOR_TIMING_COSTS_H_
#define NPUKIT_SIMULATOR_TIMING_COSTS_H_

#include <cstdint>

#include "simulator/isa/program.h"
#include "simulator/spec/spec.h"

namespace npukit::sim {

// What transfers compete for.
enum Channel : uint8_t { kDramChannel, kSharedChannel, kLinkChannel, kNoChannel };

struct Cost {
  double busy = 0;     // The fewest cycles for which it holds its queue.
  double latency = 0;  // Further cycles until its result can be used.
  Channel channel = kNoChannel;
  double bytes = 0;  // Over the channel. The fabric counts what one link would move in that time.
};

// Totals for one chip.
struct Work {
  double matrix_flops = 0;
  double vector_ops = 0;
  double matrix_cycles = 0;  // Summed over the cores, as is the next.
  double vector_cycles = 0;
  double scratchpad_bytes = 0;
  double shared_bytes = 0;
  double dram_bytes = 0;
  double link_bytes = 0;
  double link_cycles = 0;

  Work& operator+=(const Work& other) { return Add(other, 1); }
  Work& Add(const Work& other, double weight);
};

double BytesPerCycle(const Spec& spec, Channel channel);

// Of DRAM or of shared memory.
double LatencyCycles(const Spec& spec, Channel channel);

// Of [rows,depth] x [depth,columns] on the arrays of one core.
Cost MatrixCost(const Spec& spec, int64_t rows, int64_t columns, int64_t depth, DType precision,
                NarrowTypes narrow = {});

// The depth that the arrays see if each run of `tap` is padded to their rows. 0 pads nothing.
int64_t DepthByTap(const Spec& spec, int64_t depth, int64_t tap);

// Also adds the command to `work`.
Cost CommandCost(const Spec& spec, const Command& command, const Arguments<int64_t>& arguments,
                 Work& work);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_TIMING_COSTS_H_
