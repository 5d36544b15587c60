#include "models/families/llama/llama_like.h"

namespace npukit {
namespace {

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  const int64_t hidden = config.Size("hidden_size", 2048);
  return DefineLlamaLike(
      config, checkpoint,
      {.vocab_size = 102400,
       .hidden_size = hidden,
       .intermediate_size = 4 * hidden,
       .epsilon = 1e-5,
       .tied = true,
       .keys = {.layers = config.Has("num_layers") ? "num_layers" : "num_hidden_layers",
                .epsilon = "layer_norm_epsilon",
                .activation = "activation_function"},
       .names = {.root = "transformer.",
                 .tokens = "wte",
                 .layers = "h.",
                 .attention_norm = "ln_1",
                 .attention = "attn.attention.",
                 .o = "out_proj",
                 .mlp_norm = "ln_2",
                 .gate = "mlp.c_fc_0",
                 .up = "mlp.c_fc_1",
                 .down = "mlp.c_proj",
                 .final_norm = "ln_f"}});
}

const ArchitectureRegistration kRegistration({
    .model_type = "exaone",
    .define = Define,
    .example_config = R"({"model_type": "exaone", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_layers": 2, "num_attention_heads": 4,
        "num_key_value_heads": 2, "max_position_embeddings": 512, "tie_word_embeddings": false,
        "rope_scaling": {"rope_type": "llama3", "factor": 8, "low_freq_factor": 1,
                         "high_freq_factor": 4, "original_max_position_embeddings": 64}})",
});

}  // namespace
}  // namespace npukit
