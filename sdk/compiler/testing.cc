#include "sdk/compiler/testing.h"

#include <numeric>

#include "sdk/base/testing.h"
#include "sdk/compiler/dead_code.h"
#include "sdk/ir/ops.h"
#include "sdk/ir/text.h"

namespace npukit {

Module ParseModule(std::string_view body) {
  Module module;
  const absl::StatusOr<Graph> graph = ParseGraph(absl::StrCat("graph \"g\" {", body, "}"));
  EXPECT_OK(graph);
  module.graphs = {graph.value()};
  for (const Node& node : graph->nodes) {
    std::vector<float> values(node.type.elements());
    std::iota(values.begin(), values.end(), 0);
    if (node.op == Op::kWeight)
      module.weights[node.name] = Weight::Of(Tensor::FromFloats(node.type.shape, values));
  }
  return module;
}

std::vector<std::string> Computed(Module& module) {
  EXPECT_OK(EliminateDeadCode(module));
  std::vector<std::string> lines;
  for (const Node& node : module.graphs[0].nodes) {
    if (!node.is_parameter())
      lines.push_back(
          absl::StrCat(NameOf(node.op), AttributesToText(node), " ", ToString(node.type)));
  }
  return lines;
}

std::vector<float> Values(const Module& module, const std::string& weight) {
  return module.weights.at(weight).Materialize()->ToFloats();
}

}  // namespace npukit
