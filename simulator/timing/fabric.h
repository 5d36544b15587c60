// The algorithms of collectives on the fabric that a spec describes, and what each asks of the
// links.
//
// Data crosses a node and then the network between nodes, one after the other.
#ifndef NPUKIT_SIMULATOR_TIMING_FABRIC_H_
#define NPUKIT_SIMULATOR_TIMING_FABRIC_H_

#include "simulator/isa/program.h"
#include "simulator/spec/spec.h"

namespace npukit::sim {

struct AllReducePlan {
  // Brings the parts of each sum to a chip that adds them.
  LinkUse scatter;

  // Brings the sums to the other chips. It is empty if the scatter took every part to every chip.
  LinkUse gather;
};

// For `bytes` on each chip. One lap has half the latency of two, and sends more: this takes the
// quicker.
AllReducePlan PlanAllReduce(const Spec& spec, int chips, double bytes);

// For each byte that comes from another chip.
LinkUse PlanAllGather(const Spec& spec, int chips);

// A chip sends an equal part of its bytes to each chip, and nothing is added on the way.
LinkUse PlanAllToAll(const Spec& spec, int chips);

// The second of PlanAllReduce's two laps.
LinkUse PlanGatherOfSums(const Spec& spec, int chips);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_TIMING_FABRIC_H_
