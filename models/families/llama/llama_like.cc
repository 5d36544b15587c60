#include "models/families/llama/llama_like.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "models/families/config_fields.h"

namespace npukit {

std::string RootOf(const Layer& layer) {
  const std::string& norm = layer.mixer_norms.before.name;
  return norm.substr(0, norm.rfind('.') + 1);
}

int64_t ReadWindow(const Settings& config, int64_t fallback) {
  return config.Size("sliding_window", config.json().contains("sliding_window") ? 0 : fallback);
}

ModelSpec DefineLlamaLike(const Settings& config, const Checkpoint& checkpoint,
                          const LlamaLike& variant) {
  const LlamaLike::Names& names = variant.names;
  if (!variant.has_bidirectional_images ||
      config.json()["use_bidirectional_attention"] != Json("vision")) {
    config.Require("use_bidirectional_attention", false);
  }
  config.Require("is_causal", true);
  const int64_t hidden = config.Size("hidden_size", variant.hidden_size);
  const int64_t inner = config.Size("intermediate_size", variant.intermediate_size);
  const int64_t heads = config.Size("num_attention_heads", variant.heads);
  const bool kv_follows = variant.kv_heads == 0 || config.json().contains("num_key_value_heads");
  const int64_t kv_heads =
      ReadDivisor(config, "num_key_value_heads", kv_follows ? heads : variant.kv_heads, heads);
  int64_t head_dim = config.Size(
      "head_dim", variant.head_dim > 0 ? variant.head_dim : std::max<int64_t>(hidden / heads, 1));
  if (heads * head_dim > Settings::kMaxSize) {
    config.Reject("head_dim",
                  absl::StrCat("all heads together may be ", Settings::kMaxSize, " wide"));
    head_dim = 1;
  }
  const Activation activation = ReadActivation(config, variant.keys.activation, variant.activation);
  const Norm norm{.epsilon = ReadEpsilon(config, variant.keys.epsilon, variant.epsilon),
                  .gain_offset = variant.gemma_scaling || variant.gains_less_one ? 1.0 : 0.0};
  const std::string root =
      checkpoint.FindPrefix({absl::StrCat(names.layers, "0.", names.attention_norm, ".weight"),
                             absl::StrCat(names.tokens, ".weight")},
                            names.root);

  ModelSpec spec{.max_positions = config.Size("max_position_embeddings", variant.max_positions),
                 .max_positions_is_stated = config.Has("max_position_embeddings")};
  RopeDefaults rope_defaults = variant.rope;
  rope_defaults.head_dim = head_dim;
  rope_defaults.max_positions = spec.max_positions;
  const Rope rope = ReadRope(config, rope_defaults);
  spec.decoder = {.hidden = hidden,
                  .tokens = {.name = absl::StrCat(root, names.tokens),
                             .rows = config.Size("vocab_size", variant.vocab_size),
                             .scale = variant.gemma_scaling ? std::sqrt(hidden) : 1},
                  .final_norm = norm.Named(absl::StrCat(root, names.final_norm))};
  spec.decoder.layers.resize(ReadLayerCount(config, variant.keys.layers, variant.layers));
  for (size_t i = 0; i < spec.decoder.layers.size(); ++i) {
    const auto at = [&](const auto&... parts) {
      return absl::StrCat(root, names.layers, i, ".", parts...);
    };
    Layer& layer = spec.decoder.layers[i];
    const bool has_qk_norm = variant.qk_norm != LlamaLike::QkNorm::kNone;
    layer.mixer = Attention{
        .q = {at(names.attention, names.q), hidden, heads * head_dim, variant.qkv_bias},
        .k = {at(names.attention, "k_proj"), hidden, kv_heads * head_dim, variant.qkv_bias},
        .v = {at(names.attention, "v_proj"), hidden, kv_heads * head_dim, variant.qkv_bias},
        .o = {at(names.attention, names.o), heads * head_dim, hidden, variant.o_bias},
        .heads = heads,
        .kv_heads = kv_heads,
        .head_dim = head_dim,
        .scale = 1 / std::sqrt(head_dim),
        .q_norm = norm.Named(has_qk_norm ? at(names.attention, "q_norm") : ""),
        .k_norm = norm.Named(has_qk_norm ? at(names.attention, "k_norm") : ""),
        .norms_span_heads = variant.qk_norm == LlamaLike::QkNorm::kAllHeads,
        .rope = rope};
    layer.feed_forward = FeedForward{.gate = {at(names.gate), hidden, inner, variant.mlp_bias},
                                     .up = {at(names.up), hidden, inner, variant.mlp_bias},
                                     .down = {at(names.down), inner, hidden, variant.mlp_bias},
                                     .activation = activation};
    const bool norms_after = variant.norms != LlamaLike::Norms::kBefore;
    if (variant.norms != LlamaLike::Norms::kAfter) {
      layer.mixer_norms.before = norm.Named(at(names.attention_norm));
      layer.feed_forward_norms.before =
          norm.Named(at(norms_after ? "pre_feedforward_layernorm" : names.mlp_norm));
    }
    if (norms_after) {
      layer.mixer_norms.after = norm.Named(at("post_attention_layernorm"));
      layer.feed_forward_norms.after = norm.Named(at("post_feedforward_layernorm"));
    }
  }
  NameHead(checkpoint, config.Bool("tie_word_embeddings", variant.tied), spec);
  return spec;
}

}  // namespace npukit
