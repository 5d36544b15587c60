#include "sdk/compiler/precision.h"

#include <utility>
#include <vector>

#include "sdk/base/status.h"
#include "sdk/compiler/rewrite.h"
#include "sdk/ir/ops.h"

namespace npukit {
namespace {

absl::Status Lower(Graph& graph, Module& module, DType storage) {
  const auto is_narrow = [&](const auto& ports, const std::string& name) {
    return ports.contains(name) && ports.at(name) == storage;
  };
  // A result stays wide if it is an output, or only changes shape or chip on its way to one.
  std::vector<bool> wide(graph.nodes.size());
  for (const Output& output : graph.outputs) {
    if (!is_narrow(module.narrow_outputs, output.name)) wide[output.value] = true;
  }
  for (size_t id = graph.nodes.size(); id-- > 0;) {
    const Node& node = graph.nodes[id];
    if (wide[id] && DefinitionOf(node.op).result == OpDefinition::Result::kMoved) {
      for (const ValueId operand : node.operands) wide[operand] = true;
    }
  }
  return Rewrite(graph, graph.chips, [&](ValueId id, Node node, GraphBuilder& builder) {
    const bool is_vector = node.op == Op::kWeight && node.type.rank() < 2;
    const bool stays = node.pinned || node.op == Op::kInput || node.op == Op::kCast || is_vector ||
                       (wide[id] && !node.is_parameter());
    if (node.type.dtype == DType::kF32 && !stays) node.type.dtype = storage;
    if (node.op == Op::kInput && is_narrow(module.narrow_inputs, node.name))
      node.type.dtype = storage;
    if (node.op == Op::kWeight) module.weights.at(node.name).type.dtype = node.type.dtype;
    builder.SetLabel(node.name);
    if (node.op == Op::kConcat) {
      for (ValueId& part : node.operands) {
        if (builder.type(part).dtype != node.type.dtype) part = builder.Cast(part, node.type.dtype);
      }
    }
    const DType declared = graph.type(id).dtype;
    const ValueId value = builder.Add(std::move(node));
    const bool narrowed = wide[id] && builder.type(value).dtype != declared;
    return narrowed && !graph.nodes[id].is_parameter() ? builder.Cast(value, declared) : value;
  });
}

}  // namespace

absl::Status LowerPrecision(Module& module, DType storage) {
  for (Graph& graph : module.graphs) NPUKIT_RETURN_IF_ERROR(Lower(graph, module, storage));
  return absl::OkStatus();
}

}  // namespace npukit
