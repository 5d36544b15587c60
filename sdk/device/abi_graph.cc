#include "sdk/device/abi_graph.h"

#include <cstddef>
#include <span>

#include "sdk/base/status.h"
#include "sdk/ir/op_set.h"
#include "sdk/ir/ops.h"
#include "sdk/ir/verifier.h"

namespace npukit {
namespace {

NpukitAttribute ToAbi(const std::string& key, const Attribute& value) {
  NpukitAttribute abi{.struct_size = sizeof(abi), .key = key.c_str()};
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    abi.kind = NPUKIT_ATTRIBUTE_INT;
    abi.int_value = *integer;
  } else if (const auto* number = std::get_if<double>(&value)) {
    abi.kind = NPUKIT_ATTRIBUTE_FLOAT;
    abi.float_value = *number;
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    abi.kind = NPUKIT_ATTRIBUTE_STRING;
    abi.string_value = text->c_str();
  } else {
    const auto& list = std::get<std::vector<int64_t>>(value);
    abi.kind = NPUKIT_ATTRIBUTE_INTS;
    abi.ints = list.data();
    abi.num_ints = list.size();
  }
  return abi;
}

Attribute FromAbi(const NpukitAttribute& abi) {
  if (abi.kind == NPUKIT_ATTRIBUTE_INT) return abi.int_value;
  if (abi.kind == NPUKIT_ATTRIBUTE_FLOAT) return abi.float_value;
  if (abi.kind == NPUKIT_ATTRIBUTE_STRING) return std::string(abi.string_value);
  return std::vector<int64_t>(abi.ints, abi.ints + abi.num_ints);
}

}  // namespace

AbiGraph::AbiGraph(const Graph& graph, int op_set, uint32_t abi_minor) {
  for (const Node& node : graph.nodes) {
    auto& list = attribute_lists_.emplace_back();
    for (const auto& [key, value] : node.attributes) {
      if (HasAttribute(op_set, node.op, key))
        list.push_back(&attributes_.emplace_back(ToAbi(key, value)));
    }
    nodes_.push_back({.struct_size = sizeof(NpukitNode),
                      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a literal.
                      .op = NameOf(node.op).data(),
                      .name = node.name.c_str(),
                      .dtype = static_cast<int32_t>(node.type.dtype),
                      .shape = node.type.shape.data(),
                      .rank = node.type.shape.size(),
                      .operands = node.operands.data(),
                      .num_operands = OperandCount(op_set, node),
                      .attributes = list.data(),
                      .num_attributes = list.size()});
    node_list_.push_back(&nodes_.back());
  }
  for (const Output& output : graph.outputs) {
    outputs_.push_back(output.value);
    output_names_.push_back(output.name.c_str());
  }
  graph_ = {.struct_size = abi_minor == 0 ? offsetof(NpukitGraph, op_set) : sizeof(NpukitGraph),
            .name = graph.name.c_str(),
            .num_chips = graph.chips,
            .nodes = node_list_.data(),
            .num_nodes = node_list_.size(),
            .outputs = outputs_.data(),
            .output_names = output_names_.data(),
            .num_outputs = outputs_.size(),
            .op_set = op_set};
}

absl::StatusOr<Graph> GraphFromAbi(const NpukitGraph& abi) {
  Graph graph{.name = abi.name, .chips = abi.num_chips};
  if (abi.struct_size > offsetof(NpukitGraph, op_set)) graph.op_set = abi.op_set;
  NPUKIT_RETURN_IF_ERROR(CheckKnownOpSet(graph.op_set));
  for (const NpukitNode* source : std::span(abi.nodes, abi.num_nodes)) {
    NPUKIT_ASSIGN_OR_RETURN(const Op op, OpNamed(source->op));
    const std::optional<DType> dtype = DTypeNumbered(source->dtype);
    if (!dtype.has_value()) return Unsupported("unknown element type ", source->dtype);
    Node node{.op = op,
              .operands = {source->operands, source->operands + source->num_operands},
              .type = {*dtype, {source->shape, source->shape + source->rank}},
              .name = source->name};
    for (const NpukitAttribute* attribute : std::span(source->attributes, source->num_attributes)) {
      if (DefinitionOf(op).FindAttribute(attribute->key) == nullptr)
        return Unsupported(NameOf(op), " has no attribute \"", attribute->key, "\"");
      node.attributes.emplace(attribute->key, FromAbi(*attribute));
    }
    AddLaterDefaults(graph.op_set, node);
    graph.nodes.push_back(std::move(node));
  }
  for (size_t i = 0; i < abi.num_outputs; ++i) {
    graph.outputs.push_back({abi.output_names[i], abi.outputs[i]});
  }
  NPUKIT_RETURN_IF_ERROR(Verify(graph));
  return graph;
}

}  // namespace npukit
