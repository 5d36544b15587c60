#include "tools/analysis/graph_file.h"

#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/base/suggestion.h"
#include "sdk/ir/ops.h"
#include "sdk/ir/text.h"
#include "sdk/tensor/safetensors.h"

namespace npukit {

namespace {

constexpr int64_t kMaxGraphBytes = 64 << 20;

// For each value, whether it is i32 and decides how much work some op does.
std::vector<bool> FindSteering(const Graph& graph) {
  std::vector<bool> steers(graph.nodes.size());
  for (ValueId id = std::ssize(graph.nodes) - 1; id >= 0; --id) {
    const Node& node = graph.nodes[id];
    const std::vector<OperandDefinition>& roles = DefinitionOf(node.op).operands;
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const ValueId operand = node.operands[i];
      if (operand == kNoValue || graph.type(operand).dtype != DType::kI32) continue;
      const std::string_view role = i < roles.size() ? roles[i].name : "";
      if (steers[id] || role == "spans" || role == "lengths" || role == "live" || role == "experts")
        steers[operand] = true;
    }
  }
  return steers;
}

}  // namespace

absl::StatusOr<GraphFile> GraphFile::Load(const std::string& path, const std::string& inputs_path) {
  NPUKIT_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kMaxGraphBytes));
  GraphFile file;
  NPUKIT_ASSIGN_OR_RETURN(file.graph, WithContext(ParseGraph(text), path));
  TensorMap given;
  if (!inputs_path.empty()) {
    NPUKIT_ASSIGN_OR_RETURN(given, LoadSafetensors(inputs_path));
  }
  const std::vector<bool> steers = FindSteering(file.graph);
  std::vector<std::string> names;
  for (const ValueId id : file.graph.Parameters()) {
    const Node& node = file.graph.nodes[id];
    names.push_back(node.name);
    auto entry = given.extract(node.name);
    if (entry.empty() && steers[id]) {
      return InvalidArgument("the time of ", path, " depends on the values of \"", node.name,
                             "\"; give it as ", ToString(node.type), " in the file of --inputs");
    }
    if (!entry.empty() && node.type.dtype == DType::kI32) file.indices.insert(std::move(entry));
  }
  if (given.empty()) return file;
  const std::string& unknown = given.begin()->first;
  return InvalidArgument(inputs_path, " holds \"", unknown, "\", which is no parameter of ", path,
                         DidYouMean(unknown, names));
}

absl::StatusOr<Estimate> GraphFile::Time(Plugin device) const {
  std::vector<int32_t>& chips = device.options.chip_ids;
  chips.resize(graph.chips);
  std::iota(chips.begin(), chips.end(), 0);
  return EstimateGraph(graph, device, indices);
}

}  // namespace npukit
