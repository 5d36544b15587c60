#include "sdk/runtime/stages.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "sdk/base/status.h"
#include "sdk/ir/liveness.h"
#include "sdk/ir/ops.h"
#include "sdk/ir/replication.h"

namespace npukit {

namespace {

// The nodes from the first that uses one of a stage's states to the last.
struct Span {
  ValueId first = kMaxNodes;
  ValueId last = kNoValue;
};

// A state is named after its cache and its layer, as in "full.3.k".
int64_t LayerOf(const Node& state) {
  const std::vector<std::string_view> parts = absl::StrSplit(state.name, '.');
  int32_t layer = 0;
  return parts.size() > 1 && absl::SimpleAtoi(parts[1], &layer) ? std::max(layer, 0) : 0;
}

absl::StatusOr<std::vector<Span>> SpansOfStates(const Graph& graph, int64_t stages) {
  int64_t layers = 0;
  for (const Node& node : graph.nodes) {
    if (node.op == Op::kState) layers = std::max(layers, LayerOf(node) + 1);
  }
  if (layers < stages) {
    return InvalidArgument("`pipeline_parallel_size` is ", stages, ", and only ", layers,
                           " layers have a cache");
  }
  const std::vector<ValueId> storage = AnalyzeLiveness(graph).storage;
  std::vector<Span> spans(stages);
  for (ValueId id = 0; id < std::ssize(graph.nodes); ++id) {
    for (const ValueId operand : graph.nodes[id].operands) {
      if (operand == kNoValue || graph.nodes[storage[operand]].op != Op::kState) continue;
      Span& span = spans[LayerOf(graph.nodes[storage[operand]]) * stages / layers];
      span = {std::min(span.first, id), id};
    }
  }
  return spans;
}

// Lookups in a table that the chips share out, such as T5's position bias. They differ from chip to
// chip, so each stage does them again.
std::vector<bool> FindRepeated(const Graph& graph) {
  const std::vector<bool> replicated = FindReplicated(graph);
  std::vector<bool> repeated(graph.nodes.size());
  const auto is_at_hand = [&](ValueId id) {
    return replicated[id] || repeated[id] || graph.nodes[id].op == Op::kWeight;
  };
  for (ValueId id = 0; id < std::ssize(graph.nodes); ++id) {
    const Node& node = graph.nodes[id];
    repeated[id] = (node.op == Op::kGather || node.op == Op::kTranspose) && !replicated[id] &&
                   std::ranges::all_of(node.operands, is_at_hand);
  }
  return repeated;
}

// For each node, what would be passed on if a stage began with it. A value that differs from chip
// to chip cannot be, and counts as `kUnsendable`.
constexpr int64_t kUnsendable = int64_t{1} << 42;
std::vector<int64_t> BytesAcross(const Graph& graph) {
  std::vector<ValueId> last_reader(graph.nodes.size(), kNoValue);
  for (ValueId id = 0; id < std::ssize(graph.nodes); ++id) {
    for (const ValueId operand : graph.nodes[id].operands) {
      if (operand != kNoValue) last_reader[operand] = id;
    }
  }
  const std::vector<bool> replicated = FindReplicated(graph);
  const std::vector<bool> repeated = FindRepeated(graph);
  std::vector<int64_t> bytes(graph.nodes.size() + 1);
  for (ValueId id = 0; id < std::ssize(graph.nodes); ++id) {
    const Node& node = graph.nodes[id];
    if (node.is_parameter() || repeated[id] || last_reader[id] == kNoValue) continue;
    const int64_t size = replicated[id] ? std::min(node.type.bytes(), kUnsendable) : kUnsendable;
    bytes[id + 1] += size;
    bytes[last_reader[id] + 1] -= size;
  }
  std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
  return bytes;
}

// The first node of each stage, and then the number of nodes.
absl::StatusOr<std::vector<ValueId>> FindCuts(const Graph& graph, int64_t stages) {
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<Span> spans, SpansOfStates(graph, stages));
  const std::vector<int64_t> bytes = BytesAcross(graph);
  std::vector<ValueId> cuts = {0};
  for (int64_t stage = 1; stage < stages; ++stage) {
    ValueId best = kNoValue;
    const bool has_states = spans[stage - 1].last != kNoValue && spans[stage].last != kNoValue;
    for (ValueId id = spans[stage - 1].last + 1; has_states && id <= spans[stage].first; ++id) {
      if (graph.nodes[id].op == Op::kResult || bytes[id] >= kUnsendable) continue;
      if (best == kNoValue || bytes[id] <= bytes[best]) best = id;
    }
    if (best == kNoValue) {
      return Unsupported("`pipeline_parallel_size` is ", stages, ", but stages ", stage - 1,
                         " and ", stage, " would share a cache; use fewer");
    }
    cuts.push_back(best);
  }
  cuts.push_back(std::ssize(graph.nodes));
  return cuts;
}

}  // namespace

absl::StatusOr<std::vector<Graph>> CutIntoStages(const Graph& graph, int64_t stages) {
  if (stages <= 1) return std::vector{graph};
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<ValueId> cuts, FindCuts(graph, stages));
  std::vector<Graph> parts(stages,
                           {.name = graph.name, .chips = graph.chips, .op_set = graph.op_set});
  std::vector<std::map<ValueId, ValueId>> places(stages);
  const auto stage_of = [&](ValueId id) {
    return std::ranges::upper_bound(cuts, id) - cuts.begin() - 1;
  };
  const auto add = [&](int64_t stage, ValueId id, const Node& node) {
    parts[stage].nodes.push_back(node);
    return places[stage][id] = std::ssize(parts[stage].nodes) - 1;
  };
  const std::vector<bool> repeated = FindRepeated(graph);
  const std::function<ValueId(int64_t, ValueId)> fetch = [&](int64_t stage, ValueId id) {
    if (places[stage].contains(id)) return places[stage][id];
    Node node = graph.nodes[id];
    if (node.is_parameter() || repeated[id]) {
      for (ValueId& operand : node.operands) operand = fetch(stage, operand);
      return add(stage, id, node);
    }
    const Output passed{absl::StrCat("passed.", id), places[stage_of(id)].at(id)};
    std::vector<Output>& outputs = parts[stage_of(id)].outputs;
    if (std::ranges::count(outputs, passed) == 0) outputs.push_back(passed);
    return add(stage, id, {.type = node.type, .name = passed.name});
  };
  for (ValueId id = 0; id < std::ssize(graph.nodes); ++id) {
    Node node = graph.nodes[id];
    if (node.is_parameter()) continue;
    for (ValueId& operand : node.operands) {
      if (operand != kNoValue) operand = fetch(stage_of(id), operand);
    }
    add(stage_of(id), id, node);
  }
  for (const Output& output : graph.outputs) {
    const int64_t stage = stage_of(output.value);
    const ValueId value = fetch(stage, output.value);
    parts[stage].outputs.push_back({output.name, value});
  }
  return parts;
}

absl::StatusOr<std::vector<Module>> CutIntoStages(const Module& module, int64_t stages) {
  std::vector<Module> modules(std::max<int64_t>(stages, 1));
  for (const Graph& graph : module.graphs) {
    NPUKIT_ASSIGN_OR_RETURN(std::vector<Graph> parts, CutIntoStages(graph, stages));
    for (size_t i = 0; i < parts.size(); ++i) modules[i].graphs.push_back(std::move(parts[i]));
  }
  return modules;
}

}  // namespace npukit
