#include "models/blocks/experts.h"

#include <cmath>

#include "models/blocks/stack_context.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

// `x`, but `limit` wherever it lies beyond that.
ValueId Limit(Network& net, ValueId x, double limit) {
  const ValueId excess = net.Affine(x, limit > 0 ? 1 : -1, -std::abs(limit));
  return net.Add(Op::kSelect, {excess, net.Constant(1, limit), x});
}

// [tokens,choices,outputs].
ValueId Biases(Network& net, const Routes& routes, const ExpertProjection& projection) {
  const ValueId all =
      net.Stored(projection.fused + "_bias",
                 {projection.experts, projection.parts * projection.outputs}, kBiasInit);
  return net.Add(Op::kGather, {PartOf(net, all, 1, projection), routes.experts});
}

}  // namespace

ValueId Experts::Mix(StackContext& context, ValueId x, ValueId routed) const {
  Network& net = context.net();
  const StackOptions& options = context.options();
  const int64_t tokens = options.rows * options.tokens;
  context.Label("experts.router");
  const Router::Choice choice = router.Build(net, routed);
  const ValueId live = context.Shared(std::string(signature::kLive), [&] {
    return net.Reshape(net.Indices(signature::kLive, {options.rows, options.tokens}), {tokens});
  });
  const Routes routes{choice.experts, live};
  // These are for a mean, since there is no op for a sum.
  const ValueId weights = net.Reshape(net.Pin(net.Affine(choice.weights, scale * router.choices)),
                                      {tokens, router.choices, 1});

  const ValueId flat = net.Reshape(x, {tokens, gate.inputs});
  const auto expand = [&](const ExpertProjection& projection, std::string_view label) {
    context.Label(label);
    const ValueId y = context.KeepInRange(ProjectExperts(net, flat, routes, projection));
    return bias ? net.Sum(y, Biases(net, routes, projection)) : y;
  };
  ValueId gates = expand(gate, "experts.gate");
  ValueId inner = expand(up, "experts.up");
  if (limit > 0) {
    gates = Limit(net, gates, limit);
    inner = net.Affine(Limit(net, Limit(net, inner, limit), -limit), 1, 1);
  }
  inner = context.KeepInRange(
      net.Add(Op::kGated, {gates, inner}, {{"activation", std::string(NameOf(activation))}}));
  context.Label("experts.down");
  const ValueId results = context.KeepInRange(ProjectExperts(net, inner, routes, down));

  context.Label("experts.mix");
  const auto mix = [&](ValueId parts) {
    const ValueId weighted = context.KeepInRange(net.Add(Op::kMul, {parts, weights}));
    return net.Reshape(context.KeepInRange(net.Add(Op::kMean, {weighted}, {{"axis", int64_t{1}}})),
                       {options.rows, options.tokens, down.outputs});
  };
  ValueId y = mix(results);
  // The biases are mixed apart, since on several chips the results are still partial sums.
  if (bias) y = net.Sum(y, mix(Biases(net, routes, down)));
  if (!shared.has_value()) return y;
  ValueId common = shared->Build(context, x);
  if (!shared_gate.name.empty()) {
    const ValueId score = net.Project(x, shared_gate, WeightRole::kRouter);
    common = net.Add(Op::kMul, {common, net.Activate(score, Activation::kSigmoid)});
  }
  return context.KeepInRange(net.Sum(y, common));
}

}  // namespace npukit
