#include "sdk/ir/liveness.h"

#include <algorithm>
#include <map>

#include "sdk/ir/ops.h"

namespace npukit {

Liveness AnalyzeLiveness(const Graph& graph) {
  const auto count = static_cast<ValueId>(graph.nodes.size());
  Liveness liveness{std::vector<ValueId>(count), std::vector<ValueId>(count)};
  auto& [storage, last_use] = liveness;
  for (ValueId id = 0; id < count; ++id) {
    const Node& node = graph.nodes[id];
    const bool in_place = node.op == Op::kReshape || UpdatesState(node.op);
    storage[id] = in_place ? storage[node.operands[0]] : id;
    // An op writes all its results while it reads its operands, so none of them may share memory.
    const ValueId producer = node.op == Op::kResult ? node.operands[0] : id;
    const ValueId end = producer + FurtherResults(graph.nodes[producer].op);
    last_use[id] = end;
    for (const ValueId operand : node.operands) {
      if (operand != kNoValue) last_use[storage[operand]] = end;
    }
  }
  for (const Output& output : graph.outputs) last_use[storage[output.value]] = count;
  for (ValueId id = 0; id < count; ++id) last_use[id] = last_use[storage[id]];
  return liveness;
}

MemoryPlan PlanMemory(const Graph& graph, int64_t alignment) {
  const Liveness liveness = AnalyzeLiveness(graph);
  const auto size_of = [&](ValueId id) {
    return (graph.type(id).bytes() + alignment - 1) / alignment * alignment;
  };
  MemoryPlan plan{std::vector<int64_t>(graph.nodes.size(), -1)};
  std::map<int64_t, ValueId> live_by_offset;
  for (ValueId id = 0; id < std::ssize(graph.nodes); ++id) {
    if (graph.nodes[id].is_parameter()) continue;
    if (liveness.storage[id] != id) {
      plan.offsets[id] = plan.offsets[liveness.storage[id]];
      continue;
    }
    std::erase_if(live_by_offset,
                  [&](const auto& entry) { return liveness.last_use[entry.second] < id; });
    int64_t offset = 0;
    for (const auto& [start, value] : live_by_offset) {
      if (start - offset >= size_of(id)) break;
      offset = start + size_of(value);
    }
    live_by_offset[offset] = id;
    plan.offsets[id] = offset;
    plan.arena_bytes = std::max(plan.arena_bytes, offset + size_of(id));
  }
  return plan;
}

}  // namespace npukit
