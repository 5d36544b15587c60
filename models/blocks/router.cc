#include "models/blocks/router.h"

#include <vector>

#include "absl/strings/str_cat.h"

namespace npukit {
namespace {

ValueId Wide(Network& net, Op op, std::vector<ValueId> operands, Attributes attributes = {}) {
  return net.Pin(net.Add(op, std::move(operands), std::move(attributes)));
}

ValueId TopK(Network& net, ValueId x, int64_t k) { return Wide(net, Op::kTopK, {x}, {{"k", k}}); }

ValueId Mean(Network& net, ValueId x, int64_t axis) {
  return Wide(net, Op::kMean, {x}, {{"axis", axis}});
}

// Puts the experts of the other groups out of reach.
ValueId KeepBestGroups(Network& net, ValueId merits, const Router& router) {
  const TensorType type = net.type(merits);
  const int64_t groups = router.groups;
  const ValueId by_group = net.Reshape(merits, {type.dim(0), groups, type.dim(1) / groups});
  const ValueId kept =
      net.Result(TopK(net, Mean(net, TopK(net, by_group, 2), 2), router.kept_groups), 1);
  std::vector<float> identity(groups * groups);
  for (int64_t group = 0; group < groups; ++group) identity[group * (groups + 1)] = 1;
  const ValueId one_hot =
      net.Computed(absl::StrCat("identity(", groups, ")"),
                   Weight::Of(Tensor::FromFloats({groups, groups, 1}, identity)));
  const ValueId is_kept = Mean(net, net.Add(Op::kGather, {one_hot, kept}), 1);
  return net.Reshape(Wide(net, Op::kSelect, {is_kept, by_group, net.Constant(1, -0x1p30)}),
                     type.shape);
}

Router::Choice ChooseBySigmoid(Network& net, ValueId scores, const Router& router) {
  const ValueId sigmoids = net.Pin(net.Activate(scores, Activation::kSigmoid));
  ValueId merits =
      net.Pin(net.Sum(sigmoids, net.Stored(router.choice_bias, {router.scores.outputs}, {0, 0.2})));
  if (router.kept_groups < router.groups) merits = KeepBestGroups(net, merits, router);
  const ValueId experts = net.Result(TopK(net, merits, router.choices), 1);
  const ValueId weights = Wide(net, Op::kGatherElements, {sigmoids, experts});
  if (!router.normalized) return {experts, weights};
  const ValueId total = net.Pin(net.Affine(Mean(net, weights, 1), router.choices, 1e-20));
  return {experts, Wide(net, Op::kDiv, {weights, net.Reshape(total, {net.type(total).dim(0), 1})})};
}

// A softmax over the chosen scores is the softmax over all, normalized.
Router::Choice ChooseBySoftmax(Network& net, ValueId scores, const Router& router) {
  const ValueId best =
      TopK(net, router.normalized ? scores : Wide(net, Op::kSoftmax, {scores}), router.choices);
  return {net.Result(best, 1), router.normalized ? Wide(net, Op::kSoftmax, {best}) : best};
}

}  // namespace

Router::Choice Router::Build(Network& net, ValueId x) const {
  // The rows stay apart until here, since each may have an adapter of its own.
  const ValueId by_row = net.Pin(net.Project(x, scores, WeightRole::kRouter));
  const ValueId all =
      net.Reshape(by_row, {net.type(by_row).elements() / scores.outputs, scores.outputs});
  auto [experts, weights] =
      sigmoid ? ChooseBySigmoid(net, all, *this) : ChooseBySoftmax(net, all, *this);
  if (!expert_scales.empty()) {
    const ValueId factors =
        net.Add(Op::kGather, {net.Stored(expert_scales, {scores.outputs}, kGainInit), experts});
    weights = Wide(net, Op::kMul, {weights, factors});
  }
  return {experts, weights};
}

}  // namespace npukit
