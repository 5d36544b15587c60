#include "simulator/codegen/fuse_gates.h"

#include <string>
#include <vector>

namespace npukit::sim {

Graph FuseGates(Graph graph) {
  constexpr int kResidual = 3;
  const std::vector<int> uses = graph.UseCounts();
  for (Node& node : graph.nodes) {
    if (node.op != Op::kGated) continue;
    const ValueId gate = node.operands[0];
    const ValueId up = node.operands[1];
    Node& linear = graph.nodes[up];
    if ((linear.op != Op::kLinear && linear.op != Op::kQuantizedLinear) || gate > up ||
        uses[up] != 1 || linear.operands[kResidual] != kNoValue) {
      continue;
    }
    linear.operands[kResidual] = gate;
    linear.attributes[std::string(kGateAttribute)] = node.String("activation");
    linear.type = node.type;
    node = {Op::kReshape, {up}, {{"shape", node.type.shape}}, node.type};
  }
  return graph;
}

}  // namespace npukit::sim
