#include "models/blocks/expert_projection.h"

#include <optional>
#include <utility>
#include <vector>

#include "models/checkpoint/quantized_checkpoint.h"
#include "sdk/base/status.h"
#include "sdk/compiler/quantized_product.h"
#include "sdk/compiler/quantized_weight.h"

namespace npukit {
namespace {

std::string ModuleOf(const ExpertProjection& projection, int64_t expert) {
  return absl::StrCat(projection.prefix, expert, projection.suffix);
}

// The experts' weights, one after another. Only one of them is held beside the result.
Weight Stacked(std::vector<Weight> parts) {
  Weight stacked{.type = parts[0].type, .role = WeightRole::kExpert};
  stacked.type.shape.insert(stacked.type.shape.begin(), std::ssize(parts));
  if (!parts[0].load) return stacked;
  stacked.load = [parts = std::move(parts),
                  shape = stacked.type.shape]() -> absl::StatusOr<Tensor> {
    Tensor all;
    for (int64_t i = 0; i < std::ssize(parts); ++i) {
      NPUKIT_ASSIGN_OR_RETURN(const Tensor part, parts[i].load());
      if (i == 0) all = Tensor::Uninitialized({part.dtype(), shape});
      if (part.dtype() != all.dtype()) all = all.As(DType::kF32);
      ConvertElements(part.dtype(), part.bytes().data(), all.dtype(),
                      all.Row(i).mutable_bytes().data(), part.elements());
    }
    return all;
  };
  return stacked;
}

absl::StatusOr<Weight> ReadSeparate(const Checkpoint& checkpoint,
                                    const ExpertProjection& projection) {
  if (const std::string extra = ModuleOf(projection, projection.experts) + ".weight";
      checkpoint.Has(extra))
    return InvalidArgument("there is a tensor ", extra, ", but config.json has ",
                           projection.experts, " experts");
  std::vector<Weight> parts(projection.experts);
  for (int64_t expert = 0; expert < projection.experts; ++expert) {
    NPUKIT_ASSIGN_OR_RETURN(
        parts[expert], checkpoint.Get(ModuleOf(projection, expert) + ".weight",
                                      {DType::kF32, {projection.outputs, projection.inputs}}, {}));
  }
  return Stacked(std::move(parts));
}

// [experts,outputs,inputs].
ValueId Matrices(Network& net, const ExpertProjection& projection) {
  const Checkpoint& checkpoint = net.sources().checkpoint;
  if (checkpoint.is_stored() && !checkpoint.Has(projection.fused) && !projection.prefix.empty()) {
    const absl::StatusOr<Weight> weight = ReadSeparate(checkpoint, projection);
    net.Fail(weight.status());
    return weight.ok() ? net.Computed(projection.prefix + "*" + projection.suffix, *weight)
                       : kNoValue;
  }
  Shape shape = {projection.experts, projection.parts * projection.outputs, projection.inputs};
  if (projection.interleaved) std::swap(shape[1], shape[2]);
  const ValueId whole =
      net.Stored(projection.fused, shape, MatrixInit(projection.inputs), WeightRole::kExpert);
  return PartOf(net, projection.interleaved ? net.Transpose(whole, {0, 2, 1}) : whole, 1,
                projection);
}

using Codes = std::optional<QuantizedProjection>;

StoredMatrix MatrixOf(const ExpertProjection& projection, int64_t expert) {
  return {.tensor = ModuleOf(projection, expert) + ".weight",
          .outputs = projection.outputs,
          .inputs = projection.inputs,
          .role = WeightRole::kExpert};
}

absl::StatusOr<Codes> ReadSeparateCodes(const QuantizedCheckpoint& quantized,
                                        const ExpertProjection& projection) {
  if (const std::string extra = MatrixOf(projection, projection.experts).tensor;
      quantized.HasCodes(extra)) {
    return InvalidArgument("there is a tensor ", extra, ", but config.json has ",
                           projection.experts, " experts");
  }
  std::vector<QuantizedProjection> experts;
  for (int64_t expert = 0; expert < projection.experts; ++expert) {
    const StoredMatrix matrix = MatrixOf(projection, expert);
    NPUKIT_ASSIGN_OR_RETURN(Codes codes, quantized.Read(matrix));
    if (!codes.has_value() || (expert > 0 && !AreAlike(*codes, experts[0]))) {
      return InvalidArgument("tensor ", matrix.tensor, " is missing, or is not quantized as ",
                             MatrixOf(projection, 0).tensor, " is");
    }
    experts.push_back(*std::move(codes));
  }
  return StackExperts(experts);
}

// Nothing if the checkpoint has these experts as floats.
absl::StatusOr<Codes> ReadCodes(const NetworkSources& sources, const ExpertProjection& projection) {
  if (sources.quantized == nullptr) return std::nullopt;
  const QuantizedCheckpoint& quantized = *sources.quantized;
  if (!projection.prefix.empty()) {
    StoredMatrix first = MatrixOf(projection, 0);
    if (quantized.HasCodes(first.tensor)) return ReadSeparateCodes(quantized, projection);
    // Without tensors, the first expert's name stands for all in the config's patterns.
    first.experts = projection.experts;
    if (!sources.checkpoint.is_stored()) return quantized.Read(first);
  }
  NPUKIT_ASSIGN_OR_RETURN(Codes codes,
                          quantized.Read({.tensor = projection.fused,
                                          .outputs = projection.parts * projection.outputs,
                                          .inputs = projection.inputs,
                                          .experts = projection.experts,
                                          .role = WeightRole::kExpert,
                                          .transposed = projection.interleaved}));
  if (!codes.has_value()) return codes;
  codes->weight = SelectRows(
      std::move(codes->weight),
      projection.interleaved ? RowRange{projection.part, projection.outputs, projection.parts}
                             : RowRange{projection.part * projection.outputs, projection.outputs});
  return codes;
}

}  // namespace

ValueId PartOf(Network& net, ValueId whole, int64_t axis, const ExpertProjection& projection) {
  if (projection.parts == 1) return whole;
  if (!projection.interleaved)
    return net.Slice(whole, axis, projection.part * projection.outputs, projection.outputs);
  Shape shape = net.type(whole).shape;
  shape[axis] = projection.outputs;
  Shape by_part = shape;
  by_part.insert(by_part.begin() + axis + 1, projection.parts);
  return net.Reshape(net.Slice(net.Reshape(whole, by_part), axis + 1, projection.part, 1), shape);
}

ValueId ProjectExperts(Network& net, ValueId x, const Routes& routes,
                       const ExpertProjection& projection) {
  absl::StatusOr<Codes> codes = ReadCodes(net.sources(), projection);
  net.Fail(codes.status());
  if (!net.ok()) return kNoValue;
  if (!codes->has_value())
    return net.Add(Op::kExpertLinear, {x, Matrices(net, projection), routes.experts, routes.live});
  // Chips split the width between the two projections, where each choice has its own row.
  const QuantizedCheckpoint& quantized = *net.sources().quantized;
  if (net.type(x).rank() == 3) {
    quantized.LetChipsSplitInputs(**codes, projection.inputs);
  } else {
    quantized.LetChipsSplitRows((*codes)->weight);
  }
  return AddQuantizedProduct(
      {.op = Op::kExpertLinear, .operands = {x, kNoValue, routes.experts, routes.live}}, **codes,
      absl::StrCat(projection.fused, "[", projection.part, "]"), net, net.sources().weights);
}

}  // namespace npukit
