#include "models/families/gemma4/blocks.h"

#include <cmath>
#include <numbers>

#include "models/blocks/stack_context.h"
#include "sdk/runtime/signature.h"

namespace npukit {

ValueId LayerEmbedding::Build(StackContext& context, ValueId x) const {
  Network& net = context.net();
  const int64_t rows = context.options().rows;
  const int64_t tokens = context.options().tokens;
  const int64_t width = gate.outputs;
  context.Label("layer_embedding");
  const ValueId all = context.Shared("layer_embeddings", [&] {
    const Shape by_layer = {rows, tokens, from_embeddings.outputs / width, width};
    const ValueId projected = context.KeepInRange(
        net.Project(net.Affine(context.embeddings(), 1 / std::sqrt(from_embeddings.inputs)),
                    from_embeddings, WeightRole::kProjection));
    const ValueId looked_up = net.Add(Op::kGather, {net.Rows(table, from_embeddings.outputs),
                                                    net.Indices(signature::kIds, {rows, tokens})});
    return net.Affine(net.Sum(net.Normalize(net.Reshape(projected, by_layer), norm),
                              net.Affine(net.Reshape(looked_up, by_layer), table.scale)),
                      1 / std::numbers::sqrt2);
  });
  const ValueId own = net.Reshape(net.Slice(all, 2, context.layer(), 1), {rows, tokens, width});
  const ValueId gates = context.KeepInRange(net.Project(x, gate, WeightRole::kProjection));
  const ValueId gated = context.KeepInRange(
      net.Add(Op::kGated, {gates, own}, {{"activation", std::string(NameOf(activation))}}));
  return context.KeepInRange(net.Project(gated, out, WeightRole::kProjection));
}

ValueId DenseBesideExperts::Build(StackContext& context, ValueId x) const {
  Network& net = context.net();
  const auto normalize = [&](ValueId y, const char* name) {
    return net.Normalize(y, norm.Named(root + name));
  };
  const ValueId first = normalize(dense.Build(context, normalize(x, "pre_feedforward_layernorm")),
                                  "post_feedforward_layernorm_1");
  context.Label("experts.router");
  const int64_t hidden = dense.up.inputs;
  const ValueId gain = net.Affine(
      net.Stored(root + "router.scale", {hidden}, {std::sqrt(hidden), 1}), 1 / std::sqrt(hidden));
  const ValueId routed = net.Add(Op::kRmsNorm, {x, gain}, {{"epsilon", norm.epsilon}});
  const ValueId second = experts.Mix(context, normalize(x, "pre_feedforward_layernorm_2"), routed);
  return net.Sum(first, normalize(second, "post_feedforward_layernorm_2"));
}

}  // namespace npukit
