#include "sdk/compiler/dead_code.h"

#include <set>
#include <utility>
#include <vector>

#include "sdk/base/status.h"
#include "sdk/compiler/rewrite.h"

namespace npukit {

absl::Status EliminateDeadCode(Module& module) {
  std::set<std::string, std::less<>> used;
  for (Graph& graph : module.graphs) {
    std::vector<bool> live(graph.nodes.size());
    for (const Output& output : graph.outputs) live[output.value] = true;
    for (size_t id = graph.nodes.size(); id-- > 0;) {
      const Node& node = graph.nodes[id];
      if (!live[id] && !UpdatesState(node.op)) continue;
      live[id] = true;
      if (node.op == Op::kWeight) used.insert(node.name);
      for (const ValueId operand : node.operands) {
        if (operand != kNoValue) live[operand] = true;
      }
    }
    NPUKIT_RETURN_IF_ERROR(
        Rewrite(graph, graph.chips, [&](ValueId id, Node node, GraphBuilder& builder) {
          return live[id] ? builder.Add(std::move(node)) : kNoValue;
        }));
  }
  std::erase_if(module.weights, [&](const auto& entry) {
    return !used.contains(entry.first) && !entry.first.starts_with(kHostWeightPrefix);
  });
  return absl::OkStatus();
}

}  // namespace npukit
