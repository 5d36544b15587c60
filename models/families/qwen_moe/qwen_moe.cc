#include "models/families/config_fields.h"
#include "models/families/llama/llama_like.h"
#include "models/families/qwen_moe/qwen_experts.h"

namespace npukit {

namespace {

ModelSpec DefineDense(const Settings& config, const Checkpoint& checkpoint, LlamaLike variant) {
  config.Require("dual_chunk_attention_config", Json());
  variant.vocab_size = 151936;
  variant.hidden_size = 2048;
  variant.layers = 24;
  variant.max_positions = 32768;
  return DefineLlamaLike(config, checkpoint, variant);
}

int64_t Window(const Settings& config) {
  return config.Bool("use_sliding_window", false) ? ReadWindow(config, 4096) : 0;
}

ModelSpec DefineQwen2(const Settings& config, const Checkpoint& checkpoint) {
  ModelSpec spec = DefineDense(config, checkpoint,
                               {.intermediate_size = 5632,
                                .heads = 16,
                                .kv_heads = 16,
                                .qkv_bias = config.Bool("qkv_bias", true)});
  const int64_t first_full = config.Int("max_window_layers", 28);
  ReadSlidingLayers(
      config, Window(config), [&](int64_t layer) { return layer % 2 == 0 && layer < first_full; },
      spec);
  ReadQwenExperts(config, {.counts = {60, 4}, .width = 1408, .shared_width = 5632}, spec);
  return spec;
}

ModelSpec DefineQwen3(const Settings& config, const Checkpoint& checkpoint) {
  const bool bias = config.Bool("attention_bias", false);
  ModelSpec spec = DefineDense(config, checkpoint,
                               {.intermediate_size = 6144,
                                .kv_heads = 4,
                                .qkv_bias = bias,
                                .o_bias = bias,
                                .qk_norm = LlamaLike::QkNorm::kEachHead});
  for (Layer& layer : spec.decoder.layers) layer.mixer.As<Attention>().window = Window(config);
  ReadQwenExperts(config, {.counts = {128, 8}, .width = 768}, spec);
  return spec;
}

const ArchitectureRegistration kQwen2({
    .model_type = "qwen2_moe",
    .define = DefineQwen2,
    .example_config = R"({"model_type": "qwen2_moe", "vocab_size": 320, "hidden_size": 64,
        "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2,
        "max_position_embeddings": 512, "num_experts": 10, "num_experts_per_tok": 3,
        "moe_intermediate_size": 32, "shared_expert_intermediate_size": 96})",
});

const ArchitectureRegistration kQwen3({
    .model_type = "qwen3_moe",
    .define = DefineQwen3,
    .example_config = R"({"model_type": "qwen3_moe", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 3, "num_attention_heads": 4,
        "num_key_value_heads": 2, "max_position_embeddings": 512, "num_experts": 16,
        "num_experts_per_tok": 4, "moe_intermediate_size": 32, "norm_topk_prob": true,
        "mlp_only_layers": [1]})",
});

}  // namespace

}  // namespace npukit
