#include "sdk/ir/verifier.h"

#include <algorithm>
#include <set>

#include "sdk/base/status.h"
#include "sdk/ir/op_set.h"
#include "sdk/ir/ops.h"
#include "utf8proc.h"

namespace npukit {
namespace {

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    utf8proc_int32_t code_point = 0;
    const auto count = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                        std::ssize(text), &code_point);
    if (count < 1) return false;
    text.remove_prefix(count);
  }
  return true;
}

bool IsPool(const Node& node) { return node.op == Op::kState || UpdatesState(node.op); }

bool TakesPool(Op op, size_t operand) {
  const std::vector<OperandDefinition>& operands = DefinitionOf(op).operands;
  return operand < operands.size() && operands[operand].may_be_state;
}

// Result `i` of the node at `id` is the value `id + i`.
absl::Status VerifyResults(const Graph& graph, ValueId id) {
  const Node& node = graph.nodes[id];
  if (node.op == Op::kResult && node.operands[0] + node.Int("index") != id)
    return InvalidArgument("the results of %", node.operands[0], " must follow it, in order");
  for (int index = 1; index <= FurtherResults(node.op); ++index) {
    if (id + index < std::ssize(graph.nodes) && graph.nodes[id + index].op == Op::kResult) continue;
    return InvalidArgument(NameOf(node.op), " must be followed by result(%", id, ") {index=", index,
                           "}");
  }
  return absl::OkStatus();
}

absl::Status VerifyNode(const Graph& graph, ValueId id, std::vector<bool>& overwritten) {
  const Node& node = graph.nodes[id];
  for (size_t i = 0; i < node.operands.size(); ++i) {
    const ValueId operand = node.operands[i];
    if (operand == kNoValue) continue;
    if (operand < 0 || operand >= id) return InvalidArgument("%", operand, " is not defined yet");
    if (overwritten[operand]) {
      return InvalidArgument("%", operand,
                             " was replaced by a kv_write or a recurrence; use its result");
    }
    if (IsPool(graph.nodes[operand]) && !TakesPool(node.op, i)) {
      return InvalidArgument(NameOf(node.op), " cannot read the state %", operand);
    }
  }
  NPUKIT_ASSIGN_OR_RETURN(const TensorType type, InferType(graph, node));
  if (type != node.type) {
    return InvalidArgument(NameOf(node.op), " gives ", ToString(type), ", not ",
                           ToString(node.type));
  }
  if (const int needed = OldestOpSet(graph, node); needed > graph.op_set) {
    return InvalidArgument("this ", NameOf(node.op), " needs op set ", needed,
                           ", and the graph has op set ", graph.op_set);
  }
  if (UpdatesState(node.op)) {
    if (!IsPool(graph.nodes[node.operands[0]]))
      return InvalidArgument(NameOf(node.op), " needs a state");
    overwritten[node.operands[0]] = true;
  }
  if (node.op == Op::kGatedDeltaRule && graph.chips > 1) {
    ValueId pool = node.operands[0];
    while (graph.nodes[pool].op != Op::kState) pool = graph.nodes[pool].operands[0];
    if (!graph.nodes[pool].is_sharded())
      return InvalidArgument("on several chips the pool of gated_delta_rule must be sharded");
  }
  if (node.op == Op::kAllGather && node.Int("chips") != graph.chips) {
    return InvalidArgument("all_gather must span the graph's ", graph.chips, " chips");
  }
  return VerifyResults(graph, id);
}

absl::Status VerifyGraph(const Graph& graph) {
  NPUKIT_RETURN_IF_ERROR(CheckKnownOpSet(graph.op_set));
  if (graph.chips < 1 || graph.chips > kMaxChips || std::ssize(graph.nodes) > kMaxNodes) {
    return InvalidArgument("a graph has 1 to ", kMaxChips, " chips and at most ", kMaxNodes,
                           " nodes");
  }
  // Protobuf would store any other name, and then refuse to read the graph.
  if (!IsUtf8(graph.name) || !std::ranges::all_of(graph.nodes, IsUtf8, &Node::name) ||
      !std::ranges::all_of(graph.outputs, IsUtf8, &Output::name)) {
    return InvalidArgument("its name, labels and outputs' names must be UTF-8");
  }
  std::vector<bool> overwritten(graph.nodes.size());
  std::set<std::string_view> names;
  for (ValueId id = 0; id < std::ssize(graph.nodes); ++id) {
    const absl::Status status = VerifyNode(graph, id, overwritten);
    if (!status.ok()) return WithContext(status, absl::StrCat("%", id));
    const Node& node = graph.nodes[id];
    if (node.is_parameter() && (node.name.empty() || !names.insert(node.name).second)) {
      return InvalidArgument("%", id, ": parameter name \"", node.name, "\" is empty or taken");
    }
  }
  names.clear();
  for (const Output& output : graph.outputs) {
    if (output.value < 0 || output.value >= std::ssize(graph.nodes) ||
        IsPool(graph.nodes[output.value]) || !names.insert(output.name).second) {
      return InvalidArgument("output \"", output.name,
                             "\" needs a name of its own and a value that is not a state");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Verify(const Graph& graph) {
  return WithContext(VerifyGraph(graph), absl::StrCat("graph ", graph.name));
}

}  // namespace npukit
