#include "sdk/compiler/hessians.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "sdk/base/status.h"
#include "sdk/compiler/rewrite.h"
#include "sdk/ir/builder.h"

namespace npukit {
namespace {

int64_t LargestDivisor(int64_t width, int64_t limit) {
  int64_t size = std::min(width, limit);
  while (width % size != 0) --size;
  return size;
}

// The largest limit on the size of a block under which inputs of these widths fit the budget.
int64_t BlockLimit(const std::vector<int64_t>& widths, const HessianLimits& limits) {
  for (int64_t limit = limits.block_size;;) {
    int64_t bytes = 0;
    int64_t largest = 1;
    for (const int64_t width : widths) {
      const int64_t size = LargestDivisor(width, limit);
      bytes += TensorType{DType::kF32, {width, size}}.bytes();
      largest = std::max(largest, size);
    }
    if (bytes <= limits.bytes || largest == 1) return limit;
    limit = largest - 1;
  }
}

ValueId AddHessian(GraphBuilder& builder, ValueId x, int64_t limit) {
  const TensorType type = builder.type(x);
  const int64_t width = type.dim(-1);
  const int64_t size = LargestDivisor(width, limit);
  builder.SetLabel("hessian");
  const ValueId columns = builder.Transpose(
      builder.Reshape(x, {1, type.elements() / width, width / size, size}), {0, 2, 3, 1});
  return builder.Add(Op::kMatmul, {columns, columns}, {{"transpose_b", int64_t{1}}});
}

}  // namespace

bool IsQuantizable(const Node& node, const Graph& graph, const WeightTable& weights) {
  if (node.op != Op::kLinear && node.op != Op::kExpertLinear) return false;
  const Node& matrix = graph.nodes[node.operands[1]];
  if (matrix.op != Op::kWeight || !IsFloat(matrix.type.dtype)) return false;
  const WeightRole role = weights.at(matrix.name).role;
  return role == WeightRole::kProjection || role == WeightRole::kExpert;
}

absl::StatusOr<std::vector<Hessian>> AddHessianOutputs(Graph& graph, const WeightTable& weights,
                                                       const HessianLimits& limits) {
  std::vector<Hessian> hessians;
  std::vector<int64_t> widths;
  std::map<ValueId, size_t> index_of_input;
  for (const Node& node : graph.nodes) {
    if (!IsQuantizable(node, graph, weights)) continue;
    const TensorType& x = graph.type(node.operands[0]);
    if (node.op == Op::kExpertLinear && x.rank() == 3) continue;
    const auto [entry, is_new] = index_of_input.try_emplace(node.operands[0], hessians.size());
    if (is_new) {
      hessians.push_back({.output = absl::StrCat("probe.hessian.", hessians.size())});
      widths.push_back(x.dim(-1));
    }
    hessians[entry->second].weights.push_back(graph.nodes[node.operands[1]].name);
  }
  const int64_t limit = BlockLimit(widths, limits);
  NPUKIT_RETURN_IF_ERROR(
      Rewrite(graph, graph.chips, [&](ValueId id, Node node, GraphBuilder& builder) {
        const ValueId value = builder.Add(std::move(node));
        if (const auto found = index_of_input.find(id); found != index_of_input.end())
          builder.AddOutput(hessians[found->second].output, AddHessian(builder, value, limit));
        return value;
      }));
  return hessians;
}

void Accumulate(const TensorMap& outputs, int64_t tokens, std::vector<Hessian>& hessians) {
  for (Hessian& hessian : hessians) {
    const Tensor& part = outputs.at(hessian.output);
    if (hessian.tokens == 0)
      hessian.sum = Tensor::Zeros({DType::kF32, {part.dim(-3), part.dim(-2), part.dim(-1)}});
    const std::span<float> sum = hessian.sum.mutable_values<float>();
    std::ranges::transform(sum, part.values<float>(), sum.begin(), std::plus());
    hessian.tokens += tokens;
  }
}

}  // namespace npukit
