#include "models/families/gpt2/gpt2.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "models/families/config_fields.h"

namespace npukit {

ModelSpec DefineGpt2(const Settings& config, const Checkpoint& checkpoint) {
  config.Require("add_cross_attention", false);
  // transformers accepts its common name for each of these keys.
  const auto key = [&](const char* own, const char* common) {
    return config.Has(common) ? common : own;
  };
  const int64_t hidden = config.Size(key("n_embd", "hidden_size"), 768);
  const int64_t heads = ReadDivisor(config, key("n_head", "num_attention_heads"), 12, hidden);
  const char* positions_key = key("n_positions", "max_position_embeddings");
  const int64_t inner = config.Size("n_inner", 4 * hidden);
  const int64_t head_dim = hidden / heads;
  const double scale = config.Bool("scale_attn_weights", true) ? 1 / std::sqrt(head_dim) : 1;
  const bool by_depth = config.Bool("scale_attn_by_inverse_layer_idx", false);
  const Norm norm{.kind = Norm::Kind::kLayer,
                  .epsilon = ReadEpsilon(config, "layer_norm_epsilon", 1e-5),
                  .bias = true};
  const std::string root =
      checkpoint.FindPrefix({"h.0.ln_1.weight", "ln_f.weight"}, "transformer.");

  ModelSpec spec{.max_positions = config.Size(positions_key, 1024),
                 .max_positions_is_stated = config.Has(positions_key)};
  spec.decoder = {.hidden = hidden,
                  .tokens = {root + "wte", config.Size("vocab_size", 50257)},
                  .positions = {root + "wpe", spec.max_positions},
                  .final_norm = norm.Named(root + "ln_f")};
  spec.decoder.layers.resize(ReadLayerCount(config, key("n_layer", "num_hidden_layers"), 12));
  for (size_t i = 0; i < spec.decoder.layers.size(); ++i) {
    const auto at = [&](const char* name) { return absl::StrCat(root, "h.", i, ".", name); };
    const auto conv1d = [&](const char* name, int64_t inputs, int64_t outputs) {
      return Projection{at(name), inputs, outputs, /*bias=*/true, /*transposed=*/true};
    };
    const Projection qkv = conv1d("attn.c_attn", hidden, 3 * hidden);
    spec.decoder.layers[i] = {
        .mixer = Attention{.q = qkv.Part(0, hidden),
                           .k = qkv.Part(hidden, hidden),
                           .v = qkv.Part(2 * hidden, hidden),
                           .o = conv1d("attn.c_proj", hidden, hidden),
                           .heads = heads,
                           .kv_heads = heads,
                           .head_dim = head_dim,
                           .scale = by_depth ? scale / static_cast<double>(i + 1) : scale},
        .feed_forward = FeedForward{.up = conv1d("mlp.c_fc", hidden, inner),
                                    .down = conv1d("mlp.c_proj", inner, hidden)},
        .mixer_norms = {norm.Named(at("ln_1"))},
        .feed_forward_norms = {norm.Named(at("ln_2"))}};
  }
  NameHead(checkpoint, config.Bool("tie_word_embeddings", true), spec);
  return spec;
}

namespace {

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  ModelSpec spec = DefineGpt2(config, checkpoint);
  for (Layer& layer : spec.decoder.layers) {
    layer.feed_forward.As<FeedForward>().activation =
        ReadActivation(config, "activation_function", "gelu_new");
  }
  return spec;
}

const ArchitectureRegistration kRegistration({
    .model_type = "gpt2",
    .define = Define,
    .example_config = R"({"model_type": "gpt2", "vocab_size": 320, "n_embd": 64, "n_layer": 2,
        "n_head": 4, "n_positions": 512, "tie_word_embeddings": false})",
});

}  // namespace
}  // namespace npukit
