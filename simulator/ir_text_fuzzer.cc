// An input is the text of a graph. It is printed and stored, optimized, compiled and, if it is
// small, run.
#include <algorithm>

#include "absl/log/check.h"
#include "sdk/base/status.h"
#include "sdk/compiler/compiler.h"
#include "sdk/ir/serialize.h"
#include "sdk/ir/text.h"
#include "simulator/plugin.h"
#include "simulator/test_graphs.h"
#include "tools/dev/fuzzing/fuzzer.h"

namespace npukit::fuzzing {
namespace {

bool IsSmall(const Graph& graph) {
  return graph.chips <= 4 && std::ranges::all_of(graph.nodes, [](const Node& node) {
           return node.type.elements() <= 1 << 15;
         });
}

// Indices include some that are out of every range.
Tensor Filled(const TensorType& type, size_t salt) {
  constexpr std::array<int32_t, 11> kValues = {0, 1, 2, 3, 0, 5, 1, 9, -1, 70, INT32_MAX};
  std::vector<int32_t> values(type.elements());
  for (size_t i = 0; i < values.size(); ++i) values[i] = kValues[(i + salt) % kValues.size()];
  return Tensor::FromInts(type.shape, values).As(type.dtype);
}

absl::Status Simulate(const Graph& graph, size_t salt) {
  Plugin plugin = SimulatorPlugin();
  plugin.options.host_threads = 1;
  plugin.options.settings["hazard_check"] = "1";
  for (int chip = 1; chip < graph.chips; ++chip) plugin.options.chip_ids.push_back(chip);
  NPUKIT_ASSIGN_OR_RETURN(const Device device, Device::Open(plugin));
  if (!IsSmall(graph)) return device.Compile(graph).status();
  TensorMap parameters;
  for (const ValueId id : graph.Parameters()) {
    parameters[graph.nodes[id].name] = Filled(graph.BufferType(id), salt + id);
  }
  return RunGraph(device, graph, parameters).status();
}

// The passes take only such graphs.
bool IsUnoptimized(const Graph& graph) {
  return graph.chips == 1 && std::ranges::none_of(graph.nodes, [](const Node& node) {
           return node.type.dtype == DType::kBF16 || node.type.dtype == DType::kF16;
         });
}

absl::Status OptimizeAndSimulate(const Graph& graph, size_t salt) {
  Module module{.graphs = {graph}};
  for (const ValueId id : graph.Parameters()) {
    const Node& node = graph.nodes[id];
    if (node.op == Op::kWeight) module.weights[node.name].type = graph.BufferType(id);
  }
  NPUKIT_RETURN_IF_ERROR(
      Optimize(module, {.quantization = salt % 3 == 0 ? Quantization::kW8A16 : Quantization::kNone,
                        .tensor_parallel_size = salt % 4 == 0 ? 2 : 1}));
  return Simulate(module.graphs[0], salt);
}

}  // namespace

Corpus MakeCorpus() {
  Corpus corpus{.source_folders = {"sdk/ir"}, .quick_runs = 1000};
  for (const DType dtype : {DType::kF32, DType::kBF16}) {
    for (const sim::TestGraph& test : sim::TestGraphs(dtype)) {
      corpus.seeds.push_back(ToText(test.graph));
    }
  }
  return corpus;
}

absl::Status Exercise(std::string_view input) {
  NPUKIT_ASSIGN_OR_RETURN(const Graph graph, ParseGraph(input));
  CHECK(ParseGraph(ToText(graph)).value() == graph);
  CHECK(DeserializeGraph(SerializeGraph(graph)).value() == graph);
  if (input.size() % 2 == 0 && IsUnoptimized(graph)) {
    const absl::Status optimized = OptimizeAndSimulate(graph, input.size() / 2);
    if (optimized.ok() || BlamesNpukit(optimized)) return optimized;
  }
  return Simulate(graph, input.size());
}

}  // namespace npukit::fuzzing
