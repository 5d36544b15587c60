#include "models/blocks/stack_builder.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "models/blocks/relative_bias.h"
#include "sdk/runtime/signature.h"

namespace npukit {

using signature::kCrossCache;
using signature::kFullCache;
using signature::kWindowCache;

constexpr WeightRole kRole = WeightRole::kProjection;

StackBuilder::StackBuilder(Network& net, const LayerStack& stack, StackOptions options)
    : net_(net), stack_(stack), options_(std::move(options)) {}

void StackBuilder::Label(std::string_view part) {
  net_.SetLabel(absl::StrCat("layers.", layer_, ".", part));
}

ValueId StackBuilder::Wide(ValueId x) {
  return stack_.overflows_fp16 && net_.sources().narrow_range ? net_.Pin(x) : x;
}

ValueId StackBuilder::Positions() {
  if (options_.cache.has_value() || options_.placed)
    return net_.Indices(signature::kPositions, {options_.rows, options_.tokens});
  std::vector<int32_t> positions(options_.tokens);
  std::iota(positions.begin(), positions.end(), 0);
  return net_.Computed("positions", Weight::Of(Tensor::FromInts({1, options_.tokens}, positions)));
}

ValueId StackBuilder::RopeTable(const Rope& rope) {
  for (const auto& [known, table] : rope_tables_) {
    if (known == rope) return table;
  }
  // Dynamic RoPE has a row of frequencies for each length.
  const bool dynamic =
      rope.kind == Rope::Kind::kDynamic && options_.cache->max_seq_len > rope.max_positions;
  const Shape shape = {dynamic ? options_.cache->max_seq_len + 1 : 1, rope.width / 2};
  ValueId frequencies = net_.Pin(
      net_.Computed(absl::StrCat("rope.", rope_tables_.size()),
                    {{DType::kF32, shape}, [=] {
                       Tensor table = Tensor::Uninitialized({DType::kF32, shape});
                       for (int64_t length = 0; length < shape[0]; ++length) {
                         std::ranges::copy(rope.Frequencies(length),
                                           table.Row(length).mutable_values<float>().begin());
                       }
                       return table;
                     }}));
  if (dynamic) {
    frequencies = net_.Add(Op::kGather,
                           {frequencies, net_.Indices(signature::kRopeLengths, {options_.rows})});
  }
  const ValueId table =
      net_.Pin(net_.Add(Op::kRopeTable, {Positions(), frequencies}, {{"scale", rope.scale}}));
  rope_tables_.emplace_back(rope, table);
  return table;
}

ValueId StackBuilder::Bias(int64_t heads) {
  if (bias_ != kNoValue || stack_.relative_bias.table.name.empty()) return bias_;
  const bool decodes = options_.cache.has_value();
  return bias_ =
             BuildRelativeBias(net_, Positions(), stack_.relative_bias,
                               {.heads = heads,
                                .length = decodes ? options_.cache->max_seq_len : options_.tokens,
                                .bidirectional = !decodes});
}

ValueId StackBuilder::Heads(ValueId x, const Projection& projection, int64_t head_dim,
                            std::string_view label) {
  Label(label);
  return net_.Reshape(net_.Project(x, projection, kRole),
                      {options_.rows, options_.tokens, projection.outputs / head_dim, head_dim});
}

ValueId StackBuilder::Merge(ValueId heads, const Attention& attention, std::string_view label) {
  Label(label);
  return Wide(
      net_.Project(net_.Reshape(heads, {options_.rows, options_.tokens, attention.o.inputs}),
                   attention.o, kRole));
}

ValueId StackBuilder::Pool(std::string_view cache, std::string_view name,
                           const Attention& attention) {
  const CacheGeometry& geometry = *options_.cache;
  Shape shape = {geometry.num_blocks, attention.kv_heads, geometry.block_size, attention.head_dim};
  if (cache == kWindowCache) shape[0] = geometry.num_window_blocks();
  if (cache == kCrossCache) shape = {geometry.slots, shape[1], geometry.encoder_length, shape[3]};
  return net_.State(absl::StrCat(cache, layer_, ".", name), {DType::kF32, shape});
}

ValueId StackBuilder::Write(std::string_view cache, std::string_view name,
                            const Attention& attention, ValueId x) {
  return net_.Add(Op::kKvWrite,
                  {Pool(cache, name, attention), x,
                   net_.Indices(signature::Slots(cache), {options_.rows, options_.tokens})});
}

ValueId StackBuilder::Attend(std::string_view cache, const Attention& attention, ValueId q,
                             ValueId k, ValueId v, ValueId bias) {
  const CacheGeometry& geometry = *options_.cache;
  const int64_t width = cache == kFullCache     ? geometry.Covering(geometry.max_seq_len)
                        : cache == kWindowCache ? geometry.ring_blocks
                                                : 1;
  return net_.Add(
      Op::kPagedAttention,
      {q, k, v, net_.Indices(signature::Spans(cache), {options_.rows, options_.tokens, 2}), bias,
       net_.Indices(signature::BlockTable(cache), {options_.rows, width})},
      {{"scale", attention.scale},
       {"softcap", attention.softcap},
       {"partition", options_.partition}});
}

ValueId StackBuilder::SelfAttention(ValueId x, const Attention& attention) {
  const auto prepare = [&](const Projection& projection, const Norm& norm, std::string_view label) {
    const ValueId heads = net_.Normalize(Heads(x, projection, attention.head_dim, label), norm);
    return attention.rope.has_value() ? net_.Add(Op::kRope, {heads, RopeTable(*attention.rope)})
                                      : heads;
  };
  const ValueId q = prepare(attention.q, attention.q_norm, "attention.q");
  const ValueId k = prepare(attention.k, attention.k_norm, "attention.k");
  const ValueId v = Heads(x, attention.v, attention.head_dim, "attention.v");
  Label("attention");
  const ValueId bias = Bias(attention.heads);
  if (!options_.cache.has_value()) {
    const ValueId spans = options_.padded ? net_.Indices(signature::kEncoderSpans,
                                                         {options_.rows, options_.tokens, 2})
                                          : kNoValue;
    return Merge(net_.Add(Op::kAttention, {q, k, v, spans, bias},
                          {{"scale", attention.scale}, {"softcap", attention.softcap}}),
                 attention, "attention.o");
  }
  const std::string_view cache =
      attention.sliding && options_.cache->window > 0 ? kWindowCache : kFullCache;
  const ValueId keys = Write(cache, "k", attention, k);
  const ValueId values = Write(cache, "v", attention, v);
  return Merge(Attend(cache, attention, q, keys, values, bias), attention, "attention.o");
}

void StackBuilder::Align(ValueId q, ValueId k_pool, const Attention& attention) {
  const int64_t rows = options_.rows;
  ValueId keys = kNoValue;
  for (const auto& [layer, head] : options_.alignment_heads) {
    if (layer != layer_) continue;
    Label("cross_attention.alignment");
    if (keys == kNoValue) {
      keys = net_.Add(Op::kGather,
                      {k_pool, net_.Indices(signature::BlockTable(kCrossCache), {rows, 1})});
    }
    const ValueId scores = net_.Add(
        Op::kMatmul,
        {net_.Reshape(net_.Slice(q, 2, head, 1), {rows, options_.tokens, attention.head_dim}),
         net_.Reshape(net_.Slice(keys, 2, head, 1),
                      {rows, options_.cache->encoder_length, attention.head_dim})},
        {{"transpose_b", int64_t{1}}});
    alignments_.push_back(
        net_.Add(Op::kSoftmax, {net_.Pin(net_.Affine(net_.Pin(scores), attention.scale))}));
  }
}

ValueId StackBuilder::CrossAttention(ValueId x, const Attention& attention) {
  const ValueId q = Heads(x, attention.q, attention.head_dim, "cross_attention.q");
  const ValueId keys = Pool(kCrossCache, "k", attention);
  Align(q, keys, attention);
  Label("cross_attention");
  return Merge(Attend(kCrossCache, attention, q, keys, Pool(kCrossCache, "v", attention), kNoValue),
               attention, "cross_attention.o");
}

void StackBuilder::WriteCrossKv(ValueId states) {
  for (layer_ = 0; layer_ < std::ssize(stack_.layers); ++layer_) {
    const Attention& attention = *stack_.layers[layer_].cross_attention;
    Write(kCrossCache, "k", attention,
          Heads(states, attention.k, attention.head_dim, "cross_attention.k"));
    Write(kCrossCache, "v", attention,
          Heads(states, attention.v, attention.head_dim, "cross_attention.v"));
  }
}

ValueId StackBuilder::Feed(ValueId x, const FeedForward& feed) {
  const bool gated = !feed.gate.name.empty();
  Label(gated ? "mlp.gate" : "mlp.up");
  ValueId inner = Wide(
      net_.Activate(Wide(net_.Project(x, gated ? feed.gate : feed.up, kRole)), feed.activation));
  if (gated) {
    Label("mlp.up");
    inner = Wide(net_.Add(Op::kMul, {inner, Wide(net_.Project(x, feed.up, kRole))}));
  }
  Label("mlp.down");
  return Wide(net_.Project(inner, feed.down, kRole));
}

ValueId StackBuilder::RunLayer(ValueId x, int64_t index) {
  layer_ = index;
  const Layer& layer = stack_.layers[index];
  const auto sublayer = [&](std::string_view name, const SublayerNorms& norms, auto body) {
    Label(absl::StrCat(name, ".norm"));
    const ValueId change = body(net_.Normalize(x, norms.before));
    Label(absl::StrCat(name, ".residual"));
    x = net_.Normalize(Wide(net_.Sum(Wide(net_.Normalize(change, norms.after)), x)),
                       norms.after_sum);
  };
  sublayer("attention", layer.attention_norms,
           [&](ValueId in) { return SelfAttention(in, layer.attention); });
  if (layer.cross_attention.has_value()) {
    sublayer("cross_attention", layer.cross_attention_norms,
             [&](ValueId in) { return CrossAttention(in, *layer.cross_attention); });
  }
  sublayer("mlp", layer.feed_forward_norms,
           [&](ValueId in) { return Feed(in, layer.feed_forward); });
  return x;
}

ValueId StackBuilder::LookUp(ValueId ids) {
  net_.SetLabel("embedding");
  return net_.Affine(net_.Add(Op::kGather, {net_.Rows(stack_.tokens, stack_.hidden), ids}),
                     stack_.tokens.scale);
}

ValueId StackBuilder::Begin(ValueId embeddings) {
  net_.SetLabel("embedding");
  ValueId x = embeddings;
  if (!stack_.positions.name.empty()) {
    const ValueId table = net_.Rows(stack_.positions, stack_.hidden);
    x = net_.Sum(x, options_.cache.has_value() || options_.placed
                        ? net_.Add(Op::kGather, {table, Positions()})
                        : net_.Slice(table, 0, 0, options_.tokens));
  }
  return net_.Normalize(x, stack_.embedding_norm);
}

ValueId StackBuilder::Run(ValueId embeddings) {
  ValueId x = Begin(embeddings);
  for (int64_t index = 0; index < std::ssize(stack_.layers) && net_.ok(); ++index)
    x = RunLayer(x, index);
  net_.SetLabel("final_norm");
  return net_.Normalize(x, stack_.final_norm);
}

}  // namespace npukit
