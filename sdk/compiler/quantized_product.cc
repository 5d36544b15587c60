#include "sdk/compiler/quantized_product.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "sdk/base/status.h"
#include "sdk/ir/ops.h"

namespace npukit {
namespace {

// Both products take these operands at the same places.
constexpr int kCodes = 1;
constexpr int kScales = 4;
constexpr int kZeroPoints = 5;

// The operand of `expert_linear` that holds the chosen experts, and the two that a `linear` fuses.
constexpr int kExperts = 2;
constexpr int kBias = 2;
constexpr int kResidual = 3;

// Gives an earlier node that computes the same, or else adds one.
ValueId AddOnce(GraphBuilder& builder, Op op, std::vector<ValueId> operands,
                Attributes attributes) {
  if (!builder.ok()) return kNoValue;
  Node node{.op = op, .operands = std::move(operands), .attributes = std::move(attributes)};
  FillDefaults(node);
  const std::vector<Node>& nodes = builder.graph().nodes;
  for (ValueId id = node.operands[0] + 1; id < std::ssize(nodes); ++id) {
    const Node& earlier = nodes[id];
    if (earlier.op == op && earlier.operands == node.operands &&
        earlier.attributes == node.attributes)
      return id;
  }
  return builder.Add(op, std::move(node.operands), std::move(node.attributes));
}

ValueId RoundActivations(GraphBuilder& builder, ValueId x, const ActivationFormat& format,
                         ValueId scale) {
  if (!builder.ok()) return kNoValue;
  // A value that is kept out of fp16 for its range must stay out of it.
  const bool wide = builder.graph().nodes[x].pinned;
  const auto round = [&](ValueId rows) {
    const ValueId rounded = AddOnce(
        builder, Op::kFakeQuantize, {rows, scale},
        {{"element", std::string(format.element)}, {"row_scale", std::string(format.row_scale)}});
    return wide ? builder.Pin(rounded) : rounded;
  };
  Shape shape = builder.type(x).shape;
  const int64_t axis = std::ssize(shape) - 1;
  const int64_t width = shape.back();
  const int64_t group = format.group_size;
  if (group == 0 || group >= width) return round(x);

  // Zeros fill up a short last group, and do not change its scale.
  const int64_t padding = (group - width % group) % group;
  if (padding > 0) x = AddOnce(builder, Op::kPad, {x}, {{"axis", axis}, {"after", padding}});
  shape.back() += padding;
  Shape grouped = shape;
  grouped.back() /= group;
  grouped.push_back(group);
  x = round(AddOnce(builder, Op::kReshape, {x}, {{"shape", grouped}}));
  x = AddOnce(builder, Op::kReshape, {x}, {{"shape", shape}});
  return padding > 0 ? AddOnce(builder, Op::kSlice, {x}, {{"axis", axis}, {"size", width}}) : x;
}

// Each expert has an order of its own, so the result is [T,k,K] even if `x` is [T,K].
ValueId ReorderForExperts(GraphBuilder& builder, ValueId x, ValueId orders, ValueId experts) {
  const ValueId chosen = builder.Add(Op::kGather, {orders, experts});
  const TensorType type = builder.type(chosen);
  if (builder.type(x).rank() == 3) return builder.Add(Op::kGatherElements, {x, chosen});
  const ValueId joined = builder.Reshape(chosen, {type.dim(0), type.dim(1) * type.dim(2)});
  return builder.Reshape(builder.Add(Op::kGatherElements, {x, joined}), type.shape);
}

}  // namespace

Attributes AttributesOf(const QuantizedType& type) {
  return {{"bits", int64_t{type.element->bits}},
          {"element", std::string(type.element->name)},
          {"block_rows", type.block_rows}};
}

ValueId AddQuantizedProduct(Node product, const QuantizedProjection& projection,
                            const std::string& name, GraphBuilder& builder, WeightTable& weights) {
  if (!builder.ok()) return kNoValue;
  const auto operand = [&](std::string_view suffix, const std::optional<Weight>& weight) {
    if (!weight.has_value()) return kNoValue;
    const std::string full_name = absl::StrCat(name, suffix);
    weights.try_emplace(full_name, *weight);
    return builder.Pin(builder.Weight(full_name, weight->type));
  };
  const QuantizedWeight& weight = projection.weight;
  const bool of_experts = product.op == Op::kExpertLinear;
  FillDefaults(product);
  std::vector<ValueId>& operands = product.operands;
  const ValueId experts = of_experts ? operands[kExperts] : kNoValue;
  if (weight.tensor_scale.has_value() && !of_experts &&
      (operands[kBias] != kNoValue || operands[kResidual] != kNoValue ||
       product.String("activation") != "none")) {
    builder.Fail(Unsupported(name, ": a product that is already fused cannot take a tensor scale"));
  }

  ValueId x = operands[0];
  if (projection.activations.has_value()) {
    x = RoundActivations(builder, x, *projection.activations,
                         operand(".activation_scale", projection.activation_scale));
  }
  if (weight.column_order.has_value()) {
    const ValueId order = operand(".column_order", weight.column_order);
    x = of_experts ? ReorderForExperts(builder, x, order, experts)
                   : builder.Add(Op::kGatherElements, {x, order});
  }
  if (!of_experts) product.op = Op::kQuantizedLinear;
  for (auto& [key, value] : AttributesOf(weight.type)) product.attributes[key] = std::move(value);
  operands.resize(kZeroPoints + 1, kNoValue);
  operands[0] = x;
  operands[kCodes] = operand(".codes", weight.codes);
  operands[kScales] = operand(".scales", weight.scales);
  operands[kZeroPoints] = operand(".zero_points", weight.zero_points);
  const ValueId sums = builder.Add(product.op, std::move(operands), std::move(product.attributes));
  const auto finish = [&](ValueId y) { return product.pinned ? builder.Pin(y) : y; };
  if (!weight.tensor_scale.has_value()) return finish(sums);

  // Until the tensor scale is applied, the sums are thousands of times too large for fp16.
  builder.Pin(sums);
  ValueId scale = operand(".tensor_scale", weight.tensor_scale);
  if (of_experts) scale = builder.Add(Op::kGather, {scale, experts});
  return finish(builder.Add(Op::kMul, {sums, scale}));
}

}  // namespace npukit
