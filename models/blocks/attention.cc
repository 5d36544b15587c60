#include "models/blocks/attention.h"

#include <string_view>

#include "models/blocks/stack_context.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

State Keys(const Attention& attention, StateKind kind) {
  return {"k", kind, attention.kv_heads, attention.head_dim, attention.window};
}

State Values(const Attention& attention, StateKind kind) {
  return {"v", kind, attention.kv_heads, attention.value_dim(), attention.window};
}

StateKind KindOf(const Attention& attention) {
  return attention.window > 0 ? StateKind::kWindow : StateKind::kFull;
}

// Projects `x`, applies `norm` to the whole result, and cuts it into [rows,tokens,heads,width].
ValueId ProjectHeads(StackContext& context, ValueId x, const Projection& projection, int64_t width,
                     std::string_view label, const Norm& norm = {}) {
  Network& net = context.net();
  const StackOptions& options = context.options();
  context.Label(label);
  return net.Reshape(net.Normalize(net.Project(x, projection, WeightRole::kProjection), norm),
                     {options.rows, options.tokens, projection.outputs / width, width});
}

ValueId MergeHeads(StackContext& context, ValueId heads, const Projection& projection,
                   std::string_view label) {
  Network& net = context.net();
  const StackOptions& options = context.options();
  context.Label(label);
  const ValueId joined = net.Reshape(heads, {options.rows, options.tokens, projection.inputs});
  return context.KeepInRange(net.Project(joined, projection, WeightRole::kProjection));
}

// `keys` and `values` are pools of the cache that holds `state`.
ValueId AttendToCache(StackContext& context, const Attention& attention, const State& state,
                      ValueId q, ValueId keys, ValueId values, ValueId bias) {
  const ValueId sinks = attention.sinks.empty()
                            ? kNoValue
                            : context.net().Stored(attention.sinks, {attention.heads}, {2, 1});
  return context.Attend(state, q, keys, values,
                        {{"scale", attention.scale},
                         {"softcap", attention.softcap},
                         {"partition", context.options().partition}},
                        bias, sinks);
}

// The attention op does not give its probabilities, so those that token timestamps need are
// computed again, a head at a time.
void AddAlignments(StackContext& context, const Attention& attention, ValueId q, ValueId pool) {
  Network& net = context.net();
  const StackOptions& options = context.options();
  ValueId keys = kNoValue;
  for (const auto& [layer, head] : options.alignment_heads) {
    if (layer != context.layer()) continue;
    context.Label("cross_attention.alignment");
    if (keys == kNoValue)
      keys = net.Add(Op::kGather, {pool, context.BlockTable(Keys(attention, StateKind::kEncoder))});
    const ValueId scores = net.Add(
        Op::kMatmul,
        {net.Reshape(net.Slice(q, 2, head, 1), {options.rows, options.tokens, attention.head_dim}),
         net.Reshape(net.Slice(keys, 2, head, 1),
                     {options.rows, options.cache->encoder_length, attention.head_dim})},
        {{"transpose_b", int64_t{1}}});
    context.alignments().push_back(
        net.Add(Op::kSoftmax, {net.Pin(net.Affine(net.Pin(scores), attention.scale))}));
  }
}

}  // namespace

BlockTraits Attention::Traits() const {
  BlockTraits traits{.label = "attention",
                     .states = {Keys(*this, KindOf(*this)), Values(*this, KindOf(*this))}};
  if (cache_layer.has_value()) traits.states.clear();
  if (rope.has_value()) {
    traits.reach = rope->Reach();
    traits.static_length = rope->StaticLength();
  }
  return traits;
}

ValueId Attention::Build(StackContext& context, ValueId x) const {
  Network& net = context.net();
  const StackOptions& options = context.options();
  const auto project = [&](const Projection& projection, int64_t width, const Norm& norm,
                           std::string_view label) {
    return ProjectHeads(context, x, projection, width, label, norms_span_heads ? norm : Norm());
  };
  const auto prepare = [&](ValueId y, const Norm& norm) {
    if (!norms_span_heads) y = net.Normalize(y, norm);
    return rope.has_value() ? net.Add(Op::kRope, {y, context.RopeTable(*rope)}) : y;
  };
  const ValueId asked = project(q, gated ? 2 * head_dim : head_dim, q_norm, "attention.q");
  const ValueId queries = prepare(gated ? net.Slice(asked, 3, 0, head_dim) : asked, q_norm);
  ValueId keys = kNoValue;
  ValueId values = kNoValue;
  if (!cache_layer.has_value()) {
    values = project(k, head_dim, k_norm, "attention.k");
    keys = prepare(values, k_norm);
    if (!v.name.empty()) values = ProjectHeads(context, x, v, value_dim(), "attention.v");
    values = net.Normalize(values, v_norm);
  }
  context.Label("attention");
  const ValueId bias = context.AttentionBias(heads);
  ValueId mixed = kNoValue;
  if (context.has_cache()) {
    const auto pool = [&](const State& state, ValueId entries) {
      return cache_layer.has_value() ? context.Written(state, *cache_layer)
                                     : context.Write(state, entries);
    };
    const State state = Keys(*this, KindOf(*this));
    const ValueId key_pool = pool(state, keys);
    const ValueId value_pool = pool(Values(*this, state.kind), values);
    mixed = AttendToCache(context, *this, state, queries, key_pool, value_pool, bias);
  } else {
    const ValueId spans =
        options.padded ? net.Indices(signature::kEncoderSpans, {options.rows, options.tokens, 2})
                       : kNoValue;
    mixed = net.Add(Op::kAttention, {queries, keys, values, spans, bias},
                    {{"scale", scale}, {"softcap", softcap}});
  }
  if (gated) {
    const ValueId gate =
        net.Activate(net.Slice(asked, 3, head_dim, head_dim), Activation::kSigmoid);
    mixed = net.Add(Op::kMul, {gate, mixed});
  }
  return MergeHeads(context, mixed, o, "attention.o");
}

BlockTraits CrossAttention::Traits() const {
  return {.label = "cross_attention",
          .states = {Keys(attention, StateKind::kEncoder), Values(attention, StateKind::kEncoder)}};
}

ValueId CrossAttention::Build(StackContext& context, ValueId x) const {
  const State state = Keys(attention, StateKind::kEncoder);
  const ValueId q = ProjectHeads(context, x, attention.q, attention.head_dim, "cross_attention.q");
  const ValueId keys = context.Pool(state);
  AddAlignments(context, attention, q, keys);
  context.Label("cross_attention");
  const ValueId values = context.Pool(Values(attention, state.kind));
  return MergeHeads(context, AttendToCache(context, attention, state, q, keys, values, kNoValue),
                    attention.o, "cross_attention.o");
}

void CrossAttention::WriteCache(StackContext& context, ValueId encoded) const {
  context.Write(
      Keys(attention, StateKind::kEncoder),
      ProjectHeads(context, encoded, attention.k, attention.head_dim, "cross_attention.k"));
  context.Write(
      Values(attention, StateKind::kEncoder),
      ProjectHeads(context, encoded, attention.v, attention.value_dim(), "cross_attention.v"));
}

}  // namespace npukit
