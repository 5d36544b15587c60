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
  return context.net().Add(Op::kPagedAttention,
                           {q, keys, values, context.Spans(state), bias, context.BlockTable(state)},
                           {{"scale", attention.scale},
                            {"softcap", attention.softcap},
                            {"partition", context.options().partition}});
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
  if (rope.has_value()) {
    traits.reach = rope->Reach();
    traits.static_length = rope->StaticLength();
  }
  return traits;
}

ValueId Attention::Build(StackContext& context, ValueId x) const {
  Network& net = context.net();
  const StackOptions& options = context.options();
  const auto prepare = [&](const Projection& projection, const Norm& norm, std::string_view label) {
    const ValueId y =
        norms_span_heads
            ? ProjectHeads(context, x, projection, head_dim, label, norm)
            : net.Normalize(ProjectHeads(context, x, projection, head_dim, label), norm);
    return rope.has_value() ? net.Add(Op::kRope, {y, context.RopeTable(*rope)}) : y;
  };
  const ValueId queries = prepare(q, q_norm, "attention.q");
  const ValueId keys = prepare(k, k_norm, "attention.k");
  const ValueId values = ProjectHeads(context, x, v, value_dim(), "attention.v");
  context.Label("attention");
  const ValueId bias = context.AttentionBias(heads);
  ValueId mixed = kNoValue;
  if (context.has_cache()) {
    const State state = Keys(*this, KindOf(*this));
    const ValueId key_pool = context.Write(state, keys);
    const ValueId value_pool = context.Write(Values(*this, state.kind), values);
    mixed = AttendToCache(context, *this, state, queries, key_pool, value_pool, bias);
  } else {
    const ValueId spans =
        options.padded ? net.Indices(signature::kEncoderSpans, {options.rows, options.tokens, 2})
                       : kNoValue;
    mixed = net.Add(Op::kAttention, {queries, keys, values, spans, bias},
                    {{"scale", scale}, {"softcap", softcap}});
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
