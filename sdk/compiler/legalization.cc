#include "sdk/compiler/legalization.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <string>
#include <utility>

#include "sdk/base/status.h"
#include "sdk/compiler/rewrite.h"
#include "sdk/device/optional_features.h"

namespace npukit {
namespace {

class SelectExpander {
 public:
  explicit SelectExpander(WeightTable& weights) : weights_(weights) {}

  ValueId Expand(const Node& select, GraphBuilder& b) {
    b.SetLabel(select.name);
    // 1 / (1 + tiny / relu(condition)) is 0 up to 0, and 1 from just above it to infinity.
    const ValueId above = b.Activate(select.operands[0], Activation::kRelu);
    const ValueId ratio = b.Add(Op::kDiv, {Constant("select.tiny", FLT_MIN, b), above});
    const ValueId mask = b.Add(Op::kDiv, {Constant("select.one", 1, b), b.Affine(ratio, 1, 1)});
    const ValueId rest = b.Affine(mask, -1, 1);
    const ValueId blend = b.Add(Op::kAdd, {Share(select.operands[1], mask, rest, b),
                                           Share(select.operands[2], rest, mask, b)});
    // Squares add up to a NaN only if one of them is a NaN.
    const ValueId all = b.Reshape(blend, {b.type(blend).elements()});
    const ValueId mean = b.Add(Op::kMean, {b.Add(Op::kMul, {all, all})});
    guard_ = guard_ == kNoValue ? mean : b.Add(Op::kAdd, {guard_, mean});
    return select.type.dtype == DType::kF32 ? blend : b.Cast(blend, select.type.dtype);
  }

  ValueId guard() const { return guard_; }

 private:
  ValueId Constant(const std::string& name, float value, GraphBuilder& b) {
    const Weight& weight = weights_[name] = Weight::Of(Tensor::FromFloats({}, {&value, 1}));
    return b.Weight(name, weight.type);
  }

  // `x` where `chosen` is 1, and 0 where `other` is. Masks fill with one infinite number, and
  // although 0 * inf is NaN, 0 / 1 is 0 and 1 / 0 is inf.
  ValueId Share(ValueId x, ValueId chosen, ValueId other, GraphBuilder& b) {
    const Node node = b.graph().nodes[x];
    if (node.op == Op::kWeight && node.type.elements() == 1 && !node.is_sharded()) {
      const absl::StatusOr<Tensor> number = weights_.at(node.name).Materialize();
      if (number.ok() && std::isinf(number->ToFloats()[0])) {
        const ValueId infinity = b.Add(Op::kDiv, {chosen, other});
        const ValueId signed_infinity = b.Affine(infinity, std::copysign(1, number->ToFloats()[0]));
        // The number's own axes, all of size 1, may be the result's first.
        Shape shape = b.type(chosen).shape;
        while (std::ssize(shape) < node.type.rank()) shape.insert(shape.begin(), 1);
        return b.Reshape(signed_infinity, shape);
      }
    }
    return b.Add(Op::kMul, {chosen, x});
  }

  WeightTable& weights_;
  ValueId guard_ = kNoValue;
};

}  // namespace

absl::StatusOr<std::optional<Module>> Legalize(const Module& module, const DeviceInfo& device) {
  std::optional<Module> legal;
  for (size_t i = 0; i < module.graphs.size(); ++i) {
    const Graph& original = module.graphs[i];
    const auto select = std::ranges::find(original.nodes, Op::kSelect, &Node::op);
    if (select == original.nodes.end() || CheckMaySend(original, *select, device).ok()) continue;
    if (!legal.has_value()) legal = module;
    SelectExpander expander(legal->weights);
    Graph& graph = legal->graphs[i];
    NPUKIT_RETURN_IF_ERROR(Rewrite(graph, graph.chips, [&](ValueId, Node node, GraphBuilder& b) {
      return node.op == Op::kSelect ? expander.Expand(node, b) : b.Add(std::move(node));
    }));
    graph.outputs.push_back({std::string(kLegalizationCheck), expander.guard()});
  }
  return legal;
}

absl::Status CheckLegalizedRun(TensorMap& outputs, const DeviceInfo& device) {
  const auto guard = outputs.extract(std::string(kLegalizationCheck));
  if (guard.empty() || !std::isnan(guard.mapped().ToFloats()[0])) return absl::OkStatus();
  return Unsupported("device ", device.name,
                     " does not declare the op `select`, and the arithmetic ",
                     "that stands in for it met a NaN or an infinity, so the result may be wrong");
}

}  // namespace npukit
