#include "models/blocks/latent_attention.h"

#include "models/blocks/stack_context.h"

namespace npukit {
namespace {

State Latents(const LatentAttention& attention) {
  return {"latent", StateKind::kFull, 1, attention.kv_down.outputs};
}

// [rows,tokens,heads,inputs] times each head's own matrix of [heads,inputs,outputs].
ValueId ProjectEachHead(Network& net, ValueId x, ValueId matrices) {
  const TensorType type = net.type(x);
  const ValueId by_head = net.Transpose(
      net.Reshape(x, {type.dim(0) * type.dim(1), type.dim(2), type.dim(3)}), {1, 0, 2});
  const ValueId y = net.Transpose(net.Add(Op::kMatmul, {by_head, matrices}), {1, 0, 2});
  return net.Reshape(y, {type.dim(0), type.dim(1), type.dim(2), net.type(y).dim(2)});
}

}  // namespace

BlockTraits LatentAttention::Traits() const {
  return {"attention", {Latents(*this)}, rope.Reach(), rope.StaticLength()};
}

ValueId LatentAttention::Build(StackContext& context, ValueId x) const {
  Network& net = context.net();
  const StackOptions& options = context.options();
  const int64_t latent = kv_up.inputs;
  const int64_t plain = q.outputs / heads - rope.width;
  const int64_t value_width = o.inputs / heads;
  const auto project = [&](ValueId from, const Projection& projection, int64_t parts) {
    return net.Reshape(net.Project(from, projection, WeightRole::kProjection),
                       {options.rows, options.tokens, parts, projection.outputs / parts});
  };
  // Joins `first` and the last elements of `source`, rotated.
  const auto with_rotated = [&](ValueId first, ValueId source) {
    const TensorType type = net.type(source);
    ValueId pairs = net.Slice(source, 3, type.dim(3) - rope.width, rope.width);
    if (interleaved) {
      pairs = net.Reshape(pairs, {options.rows, options.tokens, type.dim(2), rope.width / 2, 2});
      pairs = net.Reshape(net.Transpose(pairs, {0, 1, 2, 4, 3}),
                          {options.rows, options.tokens, type.dim(2), rope.width});
    }
    return net.Add(Op::kConcat, {first, net.Add(Op::kRope, {pairs, context.RopeTable(rope)})},
                   {{"axis", int64_t{3}}});
  };

  context.Label("attention.q");
  const ValueId expansion = net.Reshape(net.Matrix(kv_up), {heads, plain + value_width, latent});
  const ValueId compressed =
      q_down.name.empty() ? x
                          : net.Normalize(net.Project(x, q_down, WeightRole::kProjection), q_norm);
  const ValueId asked = project(compressed, q, heads);
  const ValueId queries = with_rotated(
      ProjectEachHead(net, net.Slice(asked, 3, 0, plain), net.Slice(expansion, 1, 0, plain)),
      asked);
  context.Label("attention.k");
  const ValueId given = project(x, kv_down, 1);
  const ValueId entries =
      with_rotated(net.Normalize(net.Slice(given, 3, 0, latent), kv_norm), given);

  context.Label("attention");
  const State state = Latents(*this);
  const ValueId pool = context.Write(state, entries);
  const ValueId mixed = context.Attend(state, queries, pool, pool,
                                       {{"scale", scale}, {"partition", options.partition}});
  context.Label("attention.o");
  const ValueId values =
      ProjectEachHead(net, net.Slice(mixed, 3, 0, latent),
                      net.Transpose(net.Slice(expansion, 1, plain, value_width), {0, 2, 1}));
  return net.Project(net.Reshape(values, {options.rows, options.tokens, o.inputs}), o,
                     WeightRole::kProjection);
}

}  // namespace npukit
