#include "models/families/qwen_vl/qwen_vl_text.h"

#include "models/families/config_fields.h"
#include "models/families/llama/llama_like.h"

namespace npukit {

ModelSpec DefineQwen2VlText(const Settings& config, const Checkpoint& checkpoint) {
  ModelSpec spec = DefineLlamaLike(config, checkpoint,
                                   {.vocab_size = 152064,
                                    .hidden_size = 8192,
                                    .intermediate_size = 29568,
                                    .layers = 80,
                                    .heads = 64,
                                    .kv_heads = 8,
                                    .max_positions = 32768,
                                    .epsilon = 1e-5,
                                    .rope = {.theta = 1e6, .sections = {16, 24, 24}},
                                    .qkv_bias = true});
  const int64_t window = config.Bool("use_sliding_window", false) ? ReadWindow(config, 4096) : 0;
  ReadSlidingLayers(
      config, window, [&](int64_t layer) { return layer >= config.Int("max_window_layers", 80); },
      spec);
  return spec;
}

ModelSpec DefineQwen3VlText(const Settings& config, const Checkpoint& checkpoint) {
  const bool bias = config.Bool("attention_bias", false);
  return DefineLlamaLike(config, checkpoint,
                         {.vocab_size = 151936,
                          .intermediate_size = 22016,
                          .kv_heads = 32,
                          .head_dim = 128,
                          .max_positions = 128000,
                          .rope = {.theta = 5e5, .sections = {24, 20, 20}, .interleaved = true},
                          .qkv_bias = bias,
                          .o_bias = bias,
                          .qk_norm = LlamaLike::QkNorm::kEachHead});
}

namespace {

const ArchitectureRegistration kQwen2({
    .model_type = "qwen2_vl_text",
    .define = DefineQwen2VlText,
    .example_config = R"({"model_type": "qwen2_vl_text", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
        "num_key_value_heads": 2, "max_position_embeddings": 512,
        "rope_scaling": {"type": "mrope", "mrope_section": [2, 3, 3]}})",
});

const ArchitectureRegistration kQwen3({
    .model_type = "qwen3_vl_text",
    .define = DefineQwen3VlText,
    .example_config = R"({"model_type": "qwen3_vl_text", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
        "num_key_value_heads": 2, "head_dim": 16, "max_position_embeddings": 512,
        "rope_parameters": {"rope_type": "default", "mrope_section": [4, 2, 2]}})",
});

}  // namespace
}  // namespace npukit
