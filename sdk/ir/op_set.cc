#include "sdk/ir/op_set.h"

#include <algorithm>

#include "sdk/base/status.h"

namespace npukit {
namespace {

// Any op needs this to take or give an 8-bit float. Scales are the exception: they are part of a
// quantized type, which has a feature of its own.
constexpr Feature kFloat8{"fp8", 2};

}  // namespace

std::vector<Feature> AllOpFeatures() {
  std::vector<Feature> all = {kFloat8};
  for (const OpDefinition& definition : AllOps()) {
    for (const Feature& feature : definition.features) {
      if (std::ranges::count(all, feature.name, &Feature::name) == 0) all.push_back(feature);
    }
  }
  return all;
}

std::vector<Feature> FeaturesOf(const Graph& graph, const Node& node) {
  if (!Computes(node.op)) return {};
  const OpDefinition& definition = DefinitionOf(node.op);
  bool has_float8 = IsFloat8(node.type.dtype);
  std::vector<const TensorType*> types(node.operands.size());
  for (size_t i = 0; i < types.size(); ++i) {
    if (node.operands[i] == kNoValue) continue;
    types[i] = &graph.type(node.operands[i]);
    const auto kind = definition.operands[definition.variadic ? 0 : i].kind;
    has_float8 |= IsFloat8(types[i]->dtype) && kind != OperandDefinition::Kind::kScale;
  }
  std::vector<Feature> features;
  for (const Feature& feature : definition.features) {
    if (feature.applies == nullptr || feature.applies(node, types)) features.push_back(feature);
  }
  if (has_float8) features.push_back(kFloat8);
  return features;
}

int OldestOpSet(const Graph& graph, const Node& node) {
  int op_set = IsFloat8(node.type.dtype) ? kFloat8.op_set : 1;
  for (const Feature& feature : FeaturesOf(graph, node)) op_set = std::max(op_set, feature.op_set);
  for (const AttributeDefinition& attribute : DefinitionOf(node.op).attributes) {
    if (attribute.op_set > op_set &&
        node.attributes.find(attribute.name)->second != attribute.default_value) {
      op_set = attribute.op_set;
    }
  }
  return op_set;
}

int OldestOpSet(const Graph& graph) {
  int op_set = 1;
  for (const Node& node : graph.nodes) op_set = std::max(op_set, OldestOpSet(graph, node));
  return op_set;
}

absl::Status CheckKnownOpSet(int op_set) {
  if (op_set < 1) return InvalidArgument("there is no op set ", op_set);
  if (op_set <= kNewestOpSet) return absl::OkStatus();
  return Unsupported("the graph has op set ", op_set, " and this npukit knows up to ", kNewestOpSet,
                     "; upgrade npukit");
}

bool HasAttribute(int op_set, Op op, std::string_view key) {
  return DefinitionOf(op).FindAttribute(key)->op_set <= op_set;
}

size_t OperandCount(int op_set, const Node& node) {
  const auto is_later = [&](const OperandDefinition& operand) { return operand.op_set > op_set; };
  return node.operands.size() - std::ranges::count_if(DefinitionOf(node.op).operands, is_later);
}

void AddLaterDefaults(int op_set, Node& node) {
  const OpDefinition& definition = DefinitionOf(node.op);
  for (const OperandDefinition& operand : definition.operands) {
    if (operand.op_set > op_set) node.operands.push_back(kNoValue);
  }
  for (const AttributeDefinition& attribute : definition.attributes) {
    if (attribute.op_set > op_set) node.attributes.emplace(attribute.name, attribute.default_value);
  }
}

}  // namespace npukit
