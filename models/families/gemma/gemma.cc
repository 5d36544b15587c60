#include "models/families/gemma/gemma.h"

namespace npukit {

LlamaLike GemmaVariant(const Settings& config) {
  const bool bias = config.Bool("attention_bias", false);
  return {.vocab_size = 256000,
          .hidden_size = 3072,
          .intermediate_size = 24576,
          .layers = 28,
          .heads = 16,
          .kv_heads = 16,
          .head_dim = 256,
          .max_positions = 8192,
          .activation = "gelu_pytorch_tanh",
          .tied = true,
          .qkv_bias = bias,
          .o_bias = bias,
          .gemma_scaling = true};
}

LlamaLike Gemma2Variant(const Settings& config) {
  LlamaLike variant = GemmaVariant(config);
  variant.hidden_size = 2304;
  variant.intermediate_size = 9216;
  variant.layers = 26;
  variant.heads = 8;
  variant.kv_heads = 4;
  variant.norms = LlamaLike::Norms::kBeforeAndAfter;
  variant.keys.activation = "hidden_activation";
  return variant;
}

namespace {

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  return DefineLlamaLike(config, checkpoint, GemmaVariant(config));
}

const ArchitectureRegistration kRegistration({
    .model_type = "gemma",
    .define = Define,
    .example_config = R"({"model_type": "gemma", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
        "num_key_value_heads": 1, "head_dim": 24, "max_position_embeddings": 512})",
});

}  // namespace
}  // namespace npukit
