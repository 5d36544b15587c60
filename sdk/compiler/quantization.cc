#include "sdk/compiler/quantization.h"

#include <numeric>
#include <utility>

#include "absl/log/check.h"
#include "sdk/base/status.h"
#include "sdk/compiler/rewrite.h"
#include "sdk/quant/round_to_nearest.h"

namespace npukit {
namespace {

// Tables, heads and routers lose too much at a few bits.
bool IsQuantized(WeightRole role) {
  return role == WeightRole::kProjection || role == WeightRole::kExpert;
}

}  // namespace

Attributes AttributesOf(const QuantizedType& type) {
  return {{"bits", int64_t{type.element->bits}},
          {"element", std::string(type.element->name)},
          {"block_rows", type.block_rows}};
}

absl::Status QuantizeWeights(Module& module, const QuantizationScheme& scheme) {
  const ElementFormat* element = FindElementFormat(scheme.element, scheme.bits);
  CHECK(element != nullptr) << scheme.element << " of " << scheme.bits << " bits";
  const auto quantize = [&](ValueId, Node node, GraphBuilder& builder) {
    if (node.op != Op::kLinear) return builder.Add(std::move(node));
    const Node matrix = builder.graph().nodes[node.operands[1]];
    if (matrix.op != Op::kWeight || !IsQuantized(module.weights.at(matrix.name).role))
      return builder.Add(std::move(node));
    const Shape& shape = matrix.type.shape;
    const QuantizedType type{.element = element,
                             .block_columns = std::gcd(shape[1], scheme.group_size),
                             .block_rows = scheme.block_rows,
                             .scale = scheme.scale};
    if (type.block_columns * element->bits % 8 != 0) {
      builder.Fail(InvalidArgument(matrix.name, " has rows of ", shape[1],
                                   ", which give groups of ", type.block_columns,
                                   "; 4-bit groups must be even"));
    }
    const auto derive = [&](std::string_view suffix, const TensorType& stored, auto compute) {
      const std::string name = absl::StrCat(matrix.name, suffix);
      module.weights.try_emplace(
          name, module.weights.at(matrix.name).Derive(stored, [=](const Tensor& source) {
            return compute(source, type);
          }));
      return builder.Pin(builder.Weight(name, stored));
    };
    node.op = Op::kQuantizedLinear;
    node.attributes.merge(AttributesOf(type));
    node.operands[1] = derive(".codes", type.CodesType(shape), RoundToCodes);
    node.operands.push_back(derive(".scales", type.ScalesType(shape), ChooseScales));
    return builder.Add(std::move(node));
  };
  for (Graph& graph : module.graphs) NPUKIT_RETURN_IF_ERROR(Rewrite(graph, graph.chips, quantize));
  return absl::OkStatus();
}

}  // namespace npukit
