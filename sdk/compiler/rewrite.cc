#include "sdk/compiler/rewrite.h"

#include <algorithm>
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
    const ValueId first_added = std::ssize(builder.graph().nodes);
    mapped[id] = rule(id, std::move(node), builder);
    const Op op = graph.nodes[id].op;
    if (FurtherResults(op) == 0) continue;
    // The builder has added the further results too, unless the rule dropped the op.
    const std::vector<Node>& added = builder.graph().nodes;
    const auto kept = std::ranges::find(added.begin() + first_added, added.end(), op, &Node::op);
    for (int index = 1; index <= FurtherResults(op); ++index)
      mapped[++id] = kept == added.end() ? kNoValue : builder.Result(kept - added.begin(), index);
  }
  for (const Output& output : graph.outputs) builder.AddOutput(output.name, mapped[output.value]);
  NPUKIT_ASSIGN_OR_RETURN(graph, std::move(builder).Finish());
  return absl::OkStatus();
}

}  // namespace npukit
