#include "conformance/judge/fusion_search.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "conformance/judge/interposer.h"
#include "sdk/base/status.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {

namespace {

struct Exposed : BackendExecutable {
  absl::Status Execute(std::span<BackendBuffer* const> parameters,
                       std::span<BackendBuffer* const> outputs) override {
    std::vector<Buffer> all = Unwrap(outputs);
    all.insert(all.end(), added.begin(), added.end());
    return executable.Execute(Unwrap(parameters), all);
  }

  Executable executable;
  std::vector<Buffer> added;
};

FusedValue Describe(const Graph& graph, ValueId id) {
  const Node& node = graph.nodes[id];
  const auto reader = std::ranges::find_if(
      graph.nodes, [&](const Node& other) { return std::ranges::count(other.operands, id) > 0; });
  return {node.op, absl::StrCat("%", id, " \"", node.name, "\" of graph ", graph.name,
                                reader == graph.nodes.end()
                                    ? ""
                                    : absl::StrCat(", which ", NameOf(reader->op), " reads"))};
}

}  // namespace

absl::StatusOr<std::optional<FusedValue>> FindFusedValue(
    const Plugin& device, const Workload& workload,
    const std::function<absl::StatusOr<bool>(const absl::StatusOr<TensorMap>& outputs)>& passes) {
  // The inner values of all the workload's graphs, in the order in which they are compiled.
  std::vector<FusedValue> values;
  const auto run_exposing = [&](size_t count) {
    values.clear();
    const Interposer expose =
        [&](const Plugin&, const Device& opened,
            Graph graph) -> absl::StatusOr<std::unique_ptr<BackendExecutable>> {
      auto exposed = std::make_unique<Exposed>();
      for (ValueId id = 0; graph.chips == 1 && id < std::ssize(graph.nodes); ++id) {
        const Node& node = graph.nodes[id];
        if (node.is_parameter() || UpdatesState(node.op) ||
            std::ranges::count(graph.outputs, id, &Output::value) > 0)
          continue;
        values.push_back(Describe(graph, id));
        if (values.size() > count) continue;
        graph.outputs.push_back({absl::StrCat("exposed.", id), id});
        NPUKIT_ASSIGN_OR_RETURN(exposed->added.emplace_back(),
                                opened.CreateBuffer({.size = node.type.bytes()}));
      }
      NPUKIT_ASSIGN_OR_RETURN(exposed->executable, opened.Compile(graph));
      return exposed;
    };
    return RunThrough(expose, device, workload);
  };
  NPUKIT_RETURN_IF_ERROR(run_exposing(0).status());
  if (values.empty()) return std::nullopt;
  size_t failing = 0;
  size_t passing = values.size();
  while (passing - failing > 1) {
    const size_t middle = (failing + passing) / 2;
    NPUKIT_ASSIGN_OR_RETURN(const bool passed, passes(run_exposing(middle)));
    (passed ? passing : failing) = middle;
  }
  return passing <= values.size() ? std::optional(values[passing - 1]) : std::nullopt;
}

}  // namespace npukit::conformance
