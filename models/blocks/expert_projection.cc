#include "models/blocks/expert_projection.h"

#include <utility>
#include <vector>

#include "sdk/base/status.h"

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
  return net.Add(Op::kExpertLinear, {x, Matrices(net, projection), routes.experts, routes.live});
}

}  // namespace npukit
