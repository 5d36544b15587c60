#include "sdk/compiler/quantization.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "sdk/base/status.h"
#include "sdk/compiler/rewrite.h"

namespace npukit {
namespace {

// Tables, heads and routers lose too much at a few bits.
bool IsQuantized(WeightRole role) {
  return role == WeightRole::kProjection || role == WeightRole::kExpert;
}

// Calls `visit(index, values, scale)` for each group of a matrix.
template <typename Visit>
void ForEachGroup(const Tensor& matrix, int bits, int64_t group, Visit visit) {
  const auto last_step = static_cast<float>((1 << (bits - 1)) - 1);
  int64_t index = 0;
  for (int64_t row = 0; row < matrix.dim(0); ++row) {
    const std::vector<float> values = matrix.Row(row).ToFloats();
    for (int64_t start = 0; start < std::ssize(values); start += group) {
      const auto members = std::span(values).subspan(start, group);
      float largest = 0;
      for (const float value : members) {
        // A NaN must reach the scale, and from there the logits.
        if (std::abs(value) > largest || std::isnan(value)) largest = std::abs(value);
      }
      visit(index++, members, largest / last_step);
    }
  }
}

Tensor Scales(const Tensor& matrix, int bits, int64_t group, const TensorType& type) {
  Tensor scales = Tensor::Uninitialized(type);
  ForEachGroup(matrix, bits, group,
               [out = scales.mutable_values<float>()](int64_t index, std::span<const float>,
                                                      float scale) { out[index] = scale; });
  return scales;
}

Tensor Codes(const Tensor& matrix, int bits, int64_t group, const TensorType& type) {
  Tensor codes = Tensor::Zeros(type);
  const std::span<uint8_t> out = codes.mutable_values<uint8_t>();
  const int zero = 1 << (bits - 1);
  ForEachGroup(matrix, bits, group, [&](int64_t index, std::span<const float> values, float scale) {
    int64_t bit = index * group * bits;
    for (const float value : values) {
      const int step = std::isnormal(scale) ? static_cast<int>(std::rint(value / scale)) : 0;
      out[bit / 8] |= (zero + step) << (bit % 8);
      bit += bits;
    }
  });
  return codes;
}

}  // namespace

absl::Status QuantizeWeights(Module& module, const QuantizationScheme& scheme) {
  const int bits = scheme.bits;
  const auto quantize = [&](ValueId, Node node, GraphBuilder& builder) {
    if (node.op != Op::kLinear) return builder.Add(std::move(node));
    const Node matrix = builder.graph().nodes[node.operands[1]];
    if (matrix.op != Op::kWeight || !IsQuantized(module.weights.at(matrix.name).role))
      return builder.Add(std::move(node));
    const int64_t rows = matrix.type.dim(0);
    const int64_t columns = matrix.type.dim(1);
    const int64_t group = std::gcd(columns, scheme.group_size);
    if (group * bits % 8 != 0) {
      builder.Fail(InvalidArgument(matrix.name, " has rows of ", columns, ", which give groups of ",
                                   group, "; 4-bit groups must be even"));
    }
    const auto derive = [&](std::string_view suffix, const TensorType& type, auto compute) {
      const std::string name = absl::StrCat(matrix.name, suffix);
      module.weights.try_emplace(
          name, module.weights.at(matrix.name).Derive(type, [=](const Tensor& source) {
            return compute(source, bits, group, type);
          }));
      return builder.Pin(builder.Weight(name, type));
    };
    node.op = Op::kQuantizedLinear;
    node.attributes["bits"] = int64_t{bits};
    node.operands[1] = derive(".codes", {DType::kU8, {rows, columns * bits / 8}}, Codes);
    node.operands.push_back(derive(".scales", {DType::kF32, {rows, columns / group}}, Scales));
    return builder.Add(std::move(node));
  };
  for (Graph& graph : module.graphs) NPUKIT_RETURN_IF_ERROR(Rewrite(graph, graph.chips, quantize));
  return absl::OkStatus();
}

}  // namespace npukit
