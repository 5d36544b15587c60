#include "models/blocks/network.h"

#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/str_format.h"
#include "models/blocks/adaptation.h"
#include "models/checkpoint/quantized_checkpoint.h"
#include "sdk/base/status.h"
#include "sdk/compiler/quantized_product.h"
#include "sdk/compiler/quantized_weight.h"

namespace npukit {
namespace {

// The whole module's matrix, if the checkpoint has it as codes.
std::optional<QuantizedProjection> ReadCodes(Network& net, const Projection& projection,
                                             WeightRole role) {
  const QuantizedCheckpoint* const quantized = net.sources().quantized;
  if (quantized == nullptr || !net.ok()) return std::nullopt;
  absl::StatusOr<std::optional<QuantizedProjection>> read =
      quantized->Read({.tensor = projection.name + ".weight",
                       .outputs = projection.stored_outputs(),
                       .inputs = projection.inputs,
                       .role = role,
                       .transposed = projection.transposed});
  net.Fail(read.status());
  return std::move(read).value_or(std::nullopt);
}

std::string MatrixName(const Projection& projection) {
  return (projection.tied_to.empty() ? projection.name : projection.tied_to) + ".weight";
}

ValueId WithRole(Network& net, const std::string& name, absl::StatusOr<Weight> weight,
                 WeightRole role) {
  net.Fail(weight.status());
  if (!weight.ok()) return kNoValue;
  weight->role = role;
  return net.Computed(name, *weight);
}

}  // namespace

Init MatrixInit(int64_t inputs) { return {0, 1 / std::sqrt(static_cast<double>(inputs))}; }

ValueId Network::Stored(const std::string& name, Shape shape, Init init, WeightRole role) {
  const TensorType type{DType::kF32, std::move(shape)};
  absl::StatusOr<npukit::Weight> weight = sources_.checkpoint.Get(name, type, init);
  if (sources_.merged != nullptr) {
    const auto merged = sources_.merged->MergeTensor(name, type, weight);
    Fail(merged.status());
    if (merged.ok() && merged->has_value()) weight = **merged;
  }
  return WithRole(*this, name, std::move(weight), role);
}

BaseModule Network::BaseOf(const Projection& projection) const {
  BaseModule base{projection.inputs, projection.stored_outputs(), projection.transposed};
  base.matrix =
      sources_.checkpoint.Get(MatrixName(projection), base.matrix_type(), MatrixInit(base.inputs));
  if (!projection.bias) return base;
  const auto bias =
      sources_.checkpoint.Get(projection.name + ".bias", {DType::kF32, {base.outputs}}, kBiasInit);
  if (bias.ok()) base.bias = *bias;
  return base;
}

ValueId Network::StoredMatrix(const Projection& projection, Init init, WeightRole role) {
  const BaseModule base = BaseOf(projection);
  if (sources_.merged != nullptr) {
    const auto merged = sources_.merged->MergeMatrix(projection.name, base);
    Fail(merged.status());
    // Under a name of its own, since a module that is tied to this one keeps the base's matrix.
    if (merged.ok() && merged->has_value())
      return WithRole(*this, projection.name + ".merged", **merged, role);
  }
  const std::string name = MatrixName(projection);
  return WithRole(*this, name, sources_.checkpoint.Get(name, base.matrix_type(), init), role);
}

ValueId Network::Computed(const std::string& name, const npukit::Weight& weight) {
  sources_.weights.try_emplace(name, weight);
  return Weight(name, weight.type);
}

ValueId Network::Rows(const Table& table, int64_t width) {
  const ValueId all = StoredMatrix({.name = table.name,
                                    .inputs = table.skipped + table.rows,
                                    .outputs = width,
                                    .transposed = true},
                                   {0, 1 / table.scale}, WeightRole::kTable);
  return table.skipped == 0 ? all : Slice(all, 0, table.skipped, table.rows);
}

ValueId Network::LookUp(const Table& table, int64_t width, ValueId ids) {
  return AdaptLookup(*this, table, ids, Add(Op::kGather, {Rows(table, width), ids}));
}

ValueId Network::Share(ValueId whole, int64_t axis, const Projection& projection) {
  if (projection.fused_outputs == 0) return whole;
  return Slice(whole, axis, projection.first_output, projection.outputs);
}

ValueId Network::Constant(int64_t size, double value) {
  return Computed(absl::StrFormat("constant(%d,%a)", size, value),
                  {{DType::kF32, {size}},
                   [=] { return Tensor::FromFloats({size}, std::vector<float>(size, value)); }});
}

ValueId Network::Matrix(const Projection& projection, WeightRole role) {
  if (const auto codes = ReadCodes(*this, projection, role))
    return Share(Computed(projection.name + ".dequantized", Dequantize(codes->weight)), 0,
                 projection);
  const ValueId whole = StoredMatrix(projection, MatrixInit(projection.inputs), role);
  return projection.transposed ? Transpose(Share(whole, 1, projection), {1, 0})
                               : Share(whole, 0, projection);
}

ValueId Network::Multiply(ValueId x, const Projection& projection, WeightRole role) {
  std::optional<QuantizedProjection> codes = ReadCodes(*this, projection, role);
  if (!codes.has_value()) return Add(Op::kLinear, {x, Matrix(projection, role)});
  std::string name = projection.name;
  if (projection.fused_outputs > 0) {
    codes->weight =
        SelectRows(std::move(codes->weight), {projection.first_output, projection.outputs});
    absl::StrAppend(&name, "[", projection.first_output, "+", projection.outputs, "]");
  }
  sources_.quantized->LetChipsSplitRows(codes->weight);
  return AddQuantizedProduct({.op = Op::kLinear, .operands = {x, kNoValue}}, *codes, name, *this,
                             sources_.weights);
}

ValueId Network::Project(ValueId x, const Projection& projection, WeightRole role) {
  ValueId y = Multiply(x, projection, role);
  if (projection.bias) {
    const ValueId bias =
        Stored(projection.name + ".bias", {projection.stored_outputs()}, kBiasInit);
    y = Sum(y, Share(bias, 0, projection));
  }
  return AdaptProjection(*this, projection, x, y);
}

ValueId Network::ProjectWindows(ValueId x, const std::string& module, Shape kernel, bool bias,
                                const Shape& order) {
  const int64_t outputs = kernel[0];
  const int64_t inputs = type(x).dim(-1);
  ValueId weight = Stored(module + ".weight", std::move(kernel), MatrixInit(inputs));
  if (!order.empty()) weight = Transpose(weight, order);
  const ValueId y = Add(Op::kLinear, {x, Reshape(weight, {outputs, inputs})});
  return bias ? Sum(y, Stored(module + ".bias", {outputs}, kBiasInit)) : y;
}

ValueId Network::Normalize(ValueId x, const Norm& norm) {
  if (norm.name.empty()) return x;
  if (const std::optional<ValueId> adapted = AdaptNorm(*this, norm, x)) return *adapted;
  const int64_t width = type(x).dim(-1);
  // Checkpoints that were converted from TensorFlow keep its names.
  const bool is_legacy = sources_.checkpoint.Has(norm.name + ".gamma");
  const ValueId gain = !norm.has_gain
                           ? Constant(width, 1)
                           : Affine(Stored(norm.name + (is_legacy ? ".gamma" : ".weight"), {width},
                                           {1 - norm.gain_offset, 0.3}),
                                    1, norm.gain_offset);
  const Attributes attributes = {{"epsilon", norm.epsilon}};
  if (norm.kind == Norm::Kind::kRms) return Add(Op::kRmsNorm, {x, gain}, attributes);
  const ValueId bias = norm.bias
                           ? Stored(norm.name + (is_legacy ? ".beta" : ".bias"), {width}, kBiasInit)
                           : kNoValue;
  return Add(Op::kLayerNorm, {x, gain, bias}, attributes);
}

}  // namespace npukit
