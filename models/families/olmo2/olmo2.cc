#include "models/families/llama/llama_like.h"

namespace npukit {
namespace {

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  const bool bias = config.Bool("attention_bias", false);
  return DefineLlamaLike(config, checkpoint,
                         {.vocab_size = 50304,
                          .epsilon = 1e-5,
                          .qkv_bias = bias,
                          .o_bias = bias,
                          .qk_norm = LlamaLike::QkNorm::kAllHeads,
                          .norms = LlamaLike::Norms::kAfter});
}

const ArchitectureRegistration kRegistration({
    .model_type = "olmo2",
    .define = Define,
    .example_config = R"({"model_type": "olmo2", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
        "num_key_value_heads": 2, "max_position_embeddings": 512})",
});

}  // namespace
}  // namespace npukit
