// When each value is needed, and a layout of the intermediate values that reuses memory.
#ifndef NPUKIT_SDK_IR_LIVENESS_H_
#define NPUKIT_SDK_IR_LIVENESS_H_

#include <cstdint>
#include <vector>

#include "sdk/ir/graph.h"

namespace npukit {

struct Liveness {
  // The value whose memory holds this one: a reshape or a kv_write lives in its operand's.
  std::vector<ValueId> storage;

  // The last node that reads a value's storage; the node count if an output needs it.
  std::vector<ValueId> last_use;
};

Liveness AnalyzeLiveness(const Graph& graph);

struct MemoryPlan {
  // Where each value starts in the arena, or -1 if its storage is a parameter.
  std::vector<int64_t> offsets;
  int64_t arena_bytes = 0;
};

// Holds for nodes that run in order: a result never overlaps an operand or another live value.
MemoryPlan PlanMemory(const Graph& graph, int64_t alignment);

}  // namespace npukit

#endif  // NPUKIT_SDK_IR_LIVENESS_H_
