#include "models/families/config_fields.h"
#include "models/families/llama/llama_like.h"

namespace npukit {
namespace {

ModelSpec DefineQwen(const Settings& config, const Checkpoint& checkpoint, LlamaLike variant) {
  config.Require("dual_chunk_attention_config", Json());
  variant.vocab_size = 151936;
  variant.intermediate_size = 22016;
  variant.kv_heads = 32;
  variant.max_positions = 32768;
  ModelSpec spec = DefineLlamaLike(config, checkpoint, variant);
  const int64_t window = config.Bool("use_sliding_window", false) ? ReadWindow(config, 4096) : 0;
  const int64_t first_sliding = config.Int("max_window_layers", 28);
  ReadSlidingLayers(config, window, [&](int64_t layer) { return layer >= first_sliding; }, spec);
  return spec;
}

ModelSpec DefineQwen2(const Settings& config, const Checkpoint& checkpoint) {
  return DefineQwen(config, checkpoint, {.qkv_bias = true});
}

ModelSpec DefineQwen3(const Settings& config, const Checkpoint& checkpoint) {
  const bool bias = config.Bool("attention_bias", false);
  return DefineQwen(
      config, checkpoint,
      {.head_dim = 128, .qkv_bias = bias, .o_bias = bias, .qk_norm = LlamaLike::QkNorm::kEachHead});
}

const ArchitectureRegistration kQwen2({
    .model_type = "qwen2",
    .define = DefineQwen2,
    .example_config = R"({"model_type": "qwen2", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
        "num_key_value_heads": 2, "max_position_embeddings": 512, "use_sliding_window": true,
        "sliding_window": 12, "max_window_layers": 1})",
});

const ArchitectureRegistration kQwen3({
    .model_type = "qwen3",
    .define = DefineQwen3,
    .example_config = R"({"model_type": "qwen3", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
        "num_key_value_heads": 2, "head_dim": 32, "max_position_embeddings": 512,
        "rope_scaling": {"rope_type": "yarn", "factor": 4, "original_max_position_embeddings": 128}})",
});

}  // namespace
}  // namespace npukit
