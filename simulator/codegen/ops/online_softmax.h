// The vector routines of attention. t0 to t5 are a command's tiles, and those in brackets may be
// absent.
#ifndef NPUKIT_SIMULATOR_CODEGEN_OPS_ONLINE_SOFTMAX_H_
#define NPUKIT_SIMULATOR_CODEGEN_OPS_ONLINE_SOFTMAX_H_

#include <cstdint>

#include "simulator/isa/program.h"

namespace npukit::sim {

// The columns of a tile of softmax statistics. All zeros stands for no key yet.
enum Statistic : uint8_t { kSeen, kMaximum, kTotal, kStatistics };

namespace routines {

// One step of online softmax over the keys from `origin`. The scores t0 [with bias t3 and spans t5]
// become weights, and the statistics t1 take them in. If the maximum rises, the sums t2 of `depth`
// columns are scaled down to match.
extern const VectorRoutine kSoftmaxStep;

// The sums t0 and their statistics t1 take in the sums t2 and the statistics t3 of other keys.
extern const VectorRoutine kSoftmaxMerge;

// t0 /= the total in the statistics t1 [and the weight of the row's sink, of which t2 has `group`].
extern const VectorRoutine kSoftmaxEnd;

}  // namespace routines

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_OPS_ONLINE_SOFTMAX_H_
