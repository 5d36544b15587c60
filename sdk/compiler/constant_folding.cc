#include "sdk/compiler/constant_folding.h"

#include <algorithm>
#include <utility>

#include "sdk/base/status.h"
#include "sdk/compiler/rewrite.h"
#include "sdk/ir/ops.h"
#include "sdk/ir/text.h"
#include "sdk/tensor/layout.h"

namespace npukit {
namespace {

bool IsFoldable(Op op) {
  return op == Op::kReshape || op == Op::kTranspose || op == Op::kSlice || op == Op::kPad ||
         op == Op::kAffine;
}

Tensor Evaluate(const Node& node, const Tensor& x) {
  if (node.op == Op::kReshape) return x.Reshaped(node.type.shape);
  if (node.op == Op::kTranspose) return Transpose(x, node.Ints("perm"));
  if (node.op == Op::kSlice) return Slice(x, node.Int("axis"), node.Int("start"), node.Int("size"));
  if (node.op == Op::kPad) return Pad(x, node.Int("axis"), node.Int("before"), node.Int("after"));
  const double scale = node.Float("scale");
  const double shift = node.Float("shift");
  std::vector<float> values = x.ToFloats();
  for (float& value : values) value = static_cast<float>(value * scale + shift);
  return Tensor::FromFloats(x.shape(), values);
}

}  // namespace

absl::Status FoldConstants(Module& module) {
  const auto fold = [&](ValueId, Node node, GraphBuilder& builder) {
    const Node* source = IsFoldable(node.op) ? &builder.graph().nodes[node.operands[0]] : nullptr;
    if (source == nullptr || source->op != Op::kWeight || source->is_sharded()) {
      return builder.Add(std::move(node));
    }
    std::string name =
        absl::StrCat(NameOf(node.op), "(", source->name, ")", AttributesToText(node));
    module.weights.try_emplace(
        name, module.weights.at(source->name).Derive(node.type, [node](const Tensor& x) {
          return Evaluate(node, x);
        }));
    return builder.Add({.op = Op::kWeight,
                        .type = node.type,
                        .name = std::move(name),
                        .pinned = node.pinned || source->pinned});
  };
  for (Graph& graph : module.graphs) NPUKIT_RETURN_IF_ERROR(Rewrite(graph, graph.chips, fold));
  return absl::OkStatus();
}

}  // namespace npukit
