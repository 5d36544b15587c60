#include "sdk/compiler/rewrite.h"

#include <utility>
#include <vector>

#include "sdk/base/status.h"

namespace npukit {

absl::Status Rewrite(Graph& graph, int chips, RewriteRule rule) {
  GraphBuilder builder(graph.name, chips);
  std::vector<ValueId> mapped(graph.nodes.size());
  for (ValueId id = 0; id < std::ssize(graph.nodes) && builder.ok(); ++id) {
    Node node = graph.nodes[id];
    for (ValueId& operand : node.operands) {
      if (operand != kNoValue) operand = mapped[operand];
    }
    mapped[id] = rule(id, std::move(node), builder);
  }
  for (const Output& output : graph.outputs) builder.AddOutput(output.name, mapped[output.value]);
  NPUKIT_ASSIGN_OR_RETURN(graph, std::move(builder).Finish());
  return absl::OkStatus();
}

}  // namespace npukit
