#include "sdk/ir/graph.h"

#include "absl/log/check.h"

namespace npukit {
namespace {

template <typename T>
const T& Get(const Node& node, std::string_view key) {
  const auto found = node.attributes.find(key);
  CHECK(found != node.attributes.end()) << node.name << " has no attribute " << key;
  return std::get<T>(found->second);
}

}  // namespace

int64_t Node::Int(std::string_view key) const { return Get<int64_t>(*this, key); }

double Node::Float(std::string_view key) const { return Get<double>(*this, key); }

const std::string& Node::String(std::string_view key) const { return Get<std::string>(*this, key); }

const std::vector<int64_t>& Node::Ints(std::string_view key) const {
  return Get<std::vector<int64_t>>(*this, key);
}

std::vector<ValueId> Graph::Parameters() const {
  std::vector<ValueId> parameters;
  for (ValueId id = 0; id < std::ssize(nodes); ++id) {
    if (nodes[id].is_parameter()) parameters.push_back(id);
  }
  return parameters;
}

std::vector<int> Graph::UseCounts() const {
  std::vector<int> counts(nodes.size());
  for (const Node& node : nodes) {
    for (const ValueId operand : node.operands) {
      if (operand != kNoValue) ++counts[operand];
    }
  }
  for (const Output& output : outputs) ++counts[output.value];
  return counts;
}

TensorType Graph::BufferType(ValueId parameter) const {
  TensorType result = type(parameter);
  if (nodes[parameter].is_sharded()) result.shape.insert(result.shape.begin(), chips);
  return result;
}

}  // namespace npukit
