#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "models/families/config_fields.h"
#include "models/families/expert_fields.h"
#include "models/families/gemma/gemma.h"
#include "models/families/gemma4/blocks.h"
#include "models/families/llama/llama_like.h"

namespace npukit {

namespace {

struct Heads {
  int64_t width;
  int64_t kv_heads;
};

// transformers 5 saves the heads of each layer that differs. Published configs give those of all
// the full layers at once.
Heads ReadHeads(const Settings& config, int64_t layer, const Attention& usual) {
  if (!config.json().contains("per_layer_config")) {
    if (usual.window > 0) return {usual.head_dim, usual.kv_heads};
    return {config.Size("global_head_dim", 512),
            config.Bool("attention_k_eq_v", false)
                ? ReadDivisor(config, "num_global_key_value_heads", usual.kv_heads, usual.heads)
                : usual.kv_heads};
  }
  const Settings layers = config.Child("per_layer_config");
  for (const std::string& key : layers.json().keys()) {
    int64_t index = 0;
    if (!absl::SimpleAtoi(key, &index)) layers.Reject(key, "a key must be the number of a layer");
    if (index != layer) continue;
    const Settings own = layers.Child(key);
    for (const std::string& name : own.json().keys()) {
      if (name != "head_dim" && name != "num_key_value_heads")
        own.Reject(name, "only head_dim and num_key_value_heads may differ by layer");
    }
    return {own.Size("head_dim", usual.head_dim),
            ReadDivisor(own, "num_key_value_heads", usual.kv_heads, usual.heads)};
  }
  return {usual.head_dim, usual.kv_heads};
}

void ShapeAttention(const Settings& config, int64_t layer, int64_t max_positions,
                    Attention& attention) {
  const auto [width, kv_heads] = ReadHeads(config, layer, attention);
  attention.head_dim = width;
  attention.kv_heads = kv_heads;
  attention.q.outputs = attention.o.inputs = attention.heads * width;
  attention.k.outputs = attention.v.outputs = kv_heads * width;
  attention.scale = 1;
  attention.v_norm = attention.k_norm;
  attention.v_norm.has_gain = false;
  const bool is_full = attention.window == 0;
  if (is_full && config.Bool("attention_k_eq_v", false)) attention.v.name.clear();
  attention.rope = ReadRope(
      config,
      {.head_dim = width,
       .max_positions = max_positions,
       .theta = is_full ? 1e6 : 1e4,
       .layer_type = is_full ? "full_attention" : "sliding_attention",
       .scaled = false,
       .partial = is_full,
       .parameters =
           is_full ? R"({"rope_type": "proportional", "partial_rotary_factor": 0.25})" : "{}"});
}

// The last layers attend to the cache of the last layer of their kind that has one.
void ShareCaches(const Settings& config, std::vector<Layer>& layers) {
  const int64_t first = std::ssize(layers) - config.Int("num_kv_shared_layers", 0);
  std::map<int64_t, int64_t> last_by_window;
  for (int64_t i = 0; i < std::ssize(layers); ++i) {
    Attention& attention = layers[i].mixer.As<Attention>();
    if (i < first) {
      last_by_window[attention.window] = i;
      continue;
    }
    if (!last_by_window.contains(attention.window))
      return config.Reject("num_kv_shared_layers", "it must leave a cache for each type of layer");
    attention.cache_layer = last_by_window[attention.window];
    if (!config.Bool("use_double_wide_mlp", false)) continue;
    FeedForward& dense = layers[i].feed_forward.As<FeedForward>();
    dense.gate.outputs = dense.up.outputs = dense.down.inputs = 2 * dense.up.outputs;
  }
}

void AddLayerEmbeddings(const Settings& config, LayerStack& stack) {
  if (config.Int("hidden_size_per_layer_input", 256) == 0) return;
  const int64_t width = config.Size("hidden_size_per_layer_input", 256);
  const int64_t rows = config.Size("vocab_size_per_layer_input", 262144);
  if (rows < stack.tokens.rows)
    config.Reject("vocab_size_per_layer_input", "it must be at least `vocab_size`");
  const Norm& norm = stack.final_norm;
  const std::string model = norm.name.substr(0, norm.name.rfind('.') + 1);
  for (Layer& layer : stack.layers) {
    const std::string root = RootOf(layer);
    layer.layer_embedding =
        LayerEmbedding{.table = {.name = model + "embed_tokens_per_layer",
                                 .rows = rows,
                                 .scale = std::sqrt(width)},
                       .from_embeddings = {model + "per_layer_model_projection", stack.hidden,
                                           std::ssize(stack.layers) * width},
                       .norm = norm.Named(model + "per_layer_projection_norm"),
                       .gate = {root + "per_layer_input_gate", stack.hidden, width},
                       .out = {root + "per_layer_projection", width, stack.hidden},
                       .activation = layer.feed_forward.As<FeedForward>().activation};
    layer.layer_embedding_norms.after = norm.Named(root + "post_per_layer_input_norm");
  }
}

void AddExperts(const Settings& config, LayerStack& stack) {
  const ExpertCounts counts = ReadExpertCounts(config, {}, "top_k_experts");
  for (Layer& layer : stack.layers) {
    const std::string root = RootOf(layer);
    const FeedForward dense = layer.feed_forward.As<FeedForward>();
    Experts experts = MakeExperts(root, counts, dense, config.Size("moe_intermediate_size"));
    experts.router.scores.name = root + "router.proj";
    experts.router.expert_scales = root + "router.per_expert_scale";
    layer.feed_forward = DenseBesideExperts{dense, experts, root, stack.final_norm};
    layer.feed_forward_norms.before = {};
  }
}

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  config.Require("rope_scaling", Json());
  LlamaLike variant = Gemma2Variant(config);
  variant.vocab_size = 262144;
  variant.layers = 30;
  variant.max_positions = 131072;
  variant.rope = {.layer_type = "sliding_attention", .scaled = false};
  variant.qk_norm = LlamaLike::QkNorm::kEachHead;
  variant.gemma_scaling = false;
  variant.has_bidirectional_images = true;
  variant.names.root = "model.language_model.";
  if (checkpoint.Has("model.embed_tokens.weight")) variant.names.root = "model.";
  ModelSpec spec = DefineLlamaLike(config, checkpoint, variant);
  LayerStack& stack = spec.decoder;
  stack.tokens.scale = std::sqrt(stack.hidden);
  stack.overflows_fp16 = true;
  ReadSlidingLayers(
      config, config.Size("sliding_window", 512),
      [](int64_t layer) { return (layer + 1) % 6 != 0; }, spec);
  // As in transformers, whatever `layer_types` says.
  stack.layers.back().mixer.As<Attention>().window = 0;
  for (int64_t i = 0; i < std::ssize(stack.layers); ++i) {
    ShapeAttention(config, i, spec.max_positions, stack.layers[i].mixer.As<Attention>());
    stack.layers[i].scale = RootOf(stack.layers[i]) + "layer_scalar";
  }
  ShareCaches(config, stack.layers);
  AddLayerEmbeddings(config, stack);
  if (config.Bool("enable_moe_block", false)) AddExperts(config, stack);
  spec.head.softcap = config.Float("final_logit_softcapping", 0);
  spec.max_positions_is_stated = true;
  return spec;
}

const ArchitectureRegistration kText({
    .model_type = "gemma4_text",
    .define = Define,
    .example_config = R"({"model_type": "gemma4_text", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4,
        "num_key_value_heads": 2, "head_dim": 8, "global_head_dim": 16, "attention_k_eq_v": true,
        "num_global_key_value_heads": 1, "max_position_embeddings": 512, "sliding_window": 12,
        "hidden_size_per_layer_input": 0, "enable_moe_block": true, "num_experts": 6,
        "top_k_experts": 2, "moe_intermediate_size": 32})",
});

const ArchitectureRegistration kWhole({
    .model_type = "gemma4",
    .define = DefineTextPart<Define>,
    .example_config = R"({"model_type": "gemma4", "text_config": {"vocab_size": 320,
        "hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 4, "layer_types":
        ["sliding_attention", "full_attention", "sliding_attention", "full_attention"],
        "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8, "global_head_dim": 16,
        "max_position_embeddings": 512, "sliding_window": 12, "num_kv_shared_layers": 2,
        "use_double_wide_mlp": true, "hidden_size_per_layer_input": 16,
        "vocab_size_per_layer_input": 320, "enable_moe_block": true, "num_experts": 4,
        "top_k_experts": 2, "moe_intermediate_size": 32}})",
});

}  // namespace

}  // namespace npukit
