#include "models/families/llama/llama_like.h"

namespace npukit {
namespace {

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  const bool bias = config.Bool("attention_bias", false);
  return DefineLlamaLike(
      config, checkpoint,
      {.qkv_bias = bias, .o_bias = bias, .mlp_bias = config.Bool("mlp_bias", false)});
}

const ArchitectureRegistration kRegistration({
    .model_type = "llama",
    .define = Define,
    .example_config = R"({"model_type": "llama", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 8,
        "num_key_value_heads": 2, "head_dim": 16, "max_position_embeddings": 512})",
});

}  // namespace
}  // namespace npukit
