#include "conformance/stacks/onnxruntime/graph.h"

#include <functional>
#include <numeric>
#include <set>
#include <span>

namespace npukit::ort {
namespace {

// Op set 1 without the collectives: each op with its attributes.
const std::map<std::string, std::set<std::string>>& KnownOps() {
  static const std::map<std::string, std::set<std::string>> ops = {
      {"activation", {"activation"}},
      {"add", {}},
      {"affine", {"scale", "shift"}},
      {"attention", {"scale", "softcap"}},
      {"batch_norm", {"epsilon"}},
      {"cast", {}},
      {"concat", {"axis"}},
      {"conv", {"activation", "stride", "dilation", "padding", "groups"}},
      {"div", {}},
      {"gated", {"activation"}},
      {"gather", {}},
      {"group_norm", {"epsilon", "groups"}},
      {"input", {}},
      {"kv_write", {}},
      {"layer_norm", {"epsilon"}},
      {"linear", {"activation"}},
      {"matmul", {"transpose_b"}},
      {"mean", {"axis"}},
      {"mul", {}},
      {"pad", {"axis", "before", "after"}},
      {"paged_attention", {"scale", "softcap", "partition"}},
      {"pool", {"reduction", "window", "stride", "padding"}},
      {"quantized_linear", {"activation", "bits"}},
      {"reshape", {"shape"}},
      {"rms_norm", {"epsilon"}},
      {"rope", {}},
      {"rope_table", {"scale"}},
      {"slice", {"axis", "start", "size"}},
      {"softmax", {}},
      {"state", {"sharded"}},
      {"sub", {}},
      {"transpose", {"perm"}},
      {"unary", {"function"}},
      {"upsample", {"size"}},
      {"weight", {"sharded"}},
  };
  return ops;
}

void CopyAttribute(const NpukitAttribute& attribute, Node& node) {
  switch (attribute.kind) {
    case NPUKIT_ATTRIBUTE_INT:
      node.ints[attribute.key] = {attribute.int_value};
      break;
    case NPUKIT_ATTRIBUTE_INTS:
      node.ints[attribute.key].assign(attribute.ints, attribute.ints + attribute.num_ints);
      break;
    case NPUKIT_ATTRIBUTE_FLOAT:
      node.floats[attribute.key] = attribute.float_value;
      break;
    case NPUKIT_ATTRIBUTE_STRING:
      node.strings[attribute.key] = attribute.string_value;
      break;
    default:
      throw Error(NPUKIT_UNSUPPORTED,
                  node.op + ": the attribute " + attribute.key + " is of an unknown kind");
  }
}

void CheckAttributes(const Node& node) {
  const auto known = KnownOps().find(node.op);
  if (known == KnownOps().end()) throw Error(NPUKIT_UNSUPPORTED, "there is no op " + node.op);
  const auto check = [&](const auto& attributes) {
    for (const auto& [key, value] : attributes) {
      if (!known->second.contains(key)) {
        throw Error(NPUKIT_UNSUPPORTED, node.op + " has no attribute " + key);
      }
    }
  };
  check(node.ints);
  check(node.floats);
  check(node.strings);
}

}  // namespace

int64_t CountElements(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

int64_t ElementBytes(int32_t dtype) {
  switch (dtype) {
    case NPUKIT_F32:
    case NPUKIT_I32:
      return 4;
    case NPUKIT_BF16:
    case NPUKIT_F16:
      return 2;
    case NPUKIT_U8:
      return 1;
    default:
      throw Error(NPUKIT_UNSUPPORTED, "there is no element type " + std::to_string(dtype));
  }
}

Graph CopyGraph(const NpukitGraph& graph) {
  if (graph.num_chips != 1) throw Error(NPUKIT_UNSUPPORTED, "this device lacks multi_chip");
  Graph copy = {.outputs = {graph.outputs, graph.outputs + graph.num_outputs}};
  for (const NpukitNode* node : std::span(graph.nodes, graph.num_nodes)) {
    copy.nodes.push_back({.op = node->op,
                          .type = {node->dtype, Shape(node->shape, node->shape + node->rank)},
                          .operands = {node->operands, node->operands + node->num_operands}});
    for (const NpukitAttribute* attribute : std::span(node->attributes, node->num_attributes)) {
      CopyAttribute(*attribute, copy.nodes.back());
    }
  }
  return copy;
}

void CheckGraph(const Graph& graph) {
  for (int32_t index = 0; index < std::ssize(graph.nodes); ++index) {
    const Node& node = graph.nodes[index];
    CheckAttributes(node);
    ElementBytes(node.type.dtype);
    for (const int32_t operand : node.operands) {
      if (operand < kAbsent || operand >= index) {
        throw Error(NPUKIT_INVALID_ARGUMENT,
                    node.op + ": operand " + std::to_string(operand) + " is not an earlier node");
      }
    }
  }
  for (const int32_t output : graph.outputs) {
    if (output < 0 || output >= std::ssize(graph.nodes)) {
      throw Error(NPUKIT_INVALID_ARGUMENT, "output " + std::to_string(output) + " is not a node");
    }
  }
}

}  // namespace npukit::ort
