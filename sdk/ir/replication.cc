#include "sdk/ir/replication.h"

#include <algorithm>

#include "sdk/ir/ops.h"

namespace npukit {

std::vector<bool> FindReplicated(const Graph& graph) {
  std::vector<bool> replicated(graph.nodes.size());
  const auto is_same = [&](ValueId id) { return id == kNoValue || replicated[id]; };
  for (size_t id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    replicated[id] = graph.chips == 1 || IsCollective(node.op) ||
                     (!node.is_sharded() && std::ranges::all_of(node.operands, is_same));
  }
  return replicated;
}

}  // namespace npukit
