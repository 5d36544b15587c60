#include "sdk/ir/serialize.h"

#include "sdk/base/status.h"
#include "sdk/ir/graph.pb.h"
#include "sdk/ir/op_set.h"
#include "sdk/ir/ops.h"
#include "sdk/ir/verifier.h"

namespace npukit {
namespace {

constexpr uint32_t kFormatVersion = 1;

struct AttributeWriter {
  void operator()(int64_t value) const { stored.set_int_value(value); }
  void operator()(double value) const { stored.set_float_value(value); }
  void operator()(const std::string& value) const { stored.set_string_value(value); }
  void operator()(const std::vector<int64_t>& value) const {
    stored.mutable_ints_value()->mutable_values()->Assign(value.begin(), value.end());
  }

  proto::Attribute& stored;
};

Attribute ReadAttribute(const proto::Attribute& stored) {
  if (stored.has_int_value()) return stored.int_value();
  if (stored.has_float_value()) return stored.float_value();
  if (stored.has_string_value()) return std::string(stored.string_value());
  const auto& values = stored.ints_value().values();
  return std::vector<int64_t>(values.begin(), values.end());
}

absl::StatusOr<Node> ReadNode(const proto::Node& stored) {
  NPUKIT_ASSIGN_OR_RETURN(const Op op, OpNamed(stored.op()));
  const std::optional<DType> dtype = DTypeNamed(stored.dtype());
  if (!dtype.has_value()) return Unsupported("unknown element type \"", stored.dtype(), "\"");
  Node node{.op = op,
            .operands = {stored.operands().begin(), stored.operands().end()},
            .type = {*dtype, {stored.shape().begin(), stored.shape().end()}},
            .name = std::string(stored.name()),
            .pinned = stored.pinned()};
  for (const proto::Attribute& attribute : stored.attributes()) {
    node.attributes.emplace(attribute.key(), ReadAttribute(attribute));
  }
  FillDefaults(node);
  return node;
}

}  // namespace

std::string SerializeGraph(const Graph& graph) {
  proto::Graph stored;
  stored.set_format_version(kFormatVersion);
  stored.set_name(graph.name);
  stored.set_chips(graph.chips);
  if (graph.op_set > 1) stored.set_op_set(graph.op_set);
  for (const Node& node : graph.nodes) {
    proto::Node& entry = *stored.add_nodes();
    entry.set_op(NameOf(node.op));
    entry.mutable_operands()->Assign(node.operands.begin(),
                                     node.operands.begin() + OperandCount(graph.op_set, node));
    for (const auto& [key, value] : node.attributes) {
      if (!HasAttribute(graph.op_set, node.op, key)) continue;
      proto::Attribute& attribute = *entry.add_attributes();
      attribute.set_key(key);
      std::visit(AttributeWriter{attribute}, value);
    }
    entry.set_dtype(NameOf(node.type.dtype));
    entry.mutable_shape()->Assign(node.type.shape.begin(), node.type.shape.end());
    entry.set_name(node.name);
    entry.set_pinned(node.pinned);
  }
  for (const Output& output : graph.outputs) {
    proto::Output& entry = *stored.add_outputs();
    entry.set_name(output.name);
    entry.set_value(output.value);
  }
  return stored.SerializeAsString();
}

absl::StatusOr<Graph> DeserializeGraph(std::string_view bytes) {
  proto::Graph stored;
  if (!stored.ParseFromString(bytes) || stored.format_version() == 0) {
    return absl::DataLossError("not a serialized graph");
  }
  if (stored.format_version() > kFormatVersion) {
    return Unsupported("the graph has format version ", stored.format_version(),
                       " and this npukit reads up to ", kFormatVersion, "; upgrade npukit");
  }
  Graph graph{.name = std::string(stored.name()),
              .chips = stored.chips(),
              .op_set = stored.op_set() == 0 ? 1 : stored.op_set()};
  NPUKIT_RETURN_IF_ERROR(CheckKnownOpSet(graph.op_set));
  for (const proto::Node& node : stored.nodes()) {
    NPUKIT_ASSIGN_OR_RETURN(graph.nodes.emplace_back(), ReadNode(node));
  }
  for (const proto::Output& output : stored.outputs()) {
    graph.outputs.push_back({std::string(output.name()), output.value()});
  }
  NPUKIT_RETURN_IF_ERROR(Verify(graph));
  return graph;
}

}  // namespace npukit
