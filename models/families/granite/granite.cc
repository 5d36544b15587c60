#include "models/families/config_fields.h"
#include "models/families/expert_fields.h"
#include "models/families/llama/llama_like.h"

namespace npukit {
namespace {

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  const bool bias = config.Bool("attention_bias", false);
  ModelSpec spec = DefineLlamaLike(
      config, checkpoint,
      {.qkv_bias = bias, .o_bias = bias, .mlp_bias = config.Bool("mlp_bias", false)});
  const auto multiplier = [&](const char* key) {
    const double value = config.Float(key, 1);
    if (value <= 0) config.Reject(key, "it must be positive");
    return value > 0 ? value : 1;
  };
  spec.decoder.input_scale = multiplier("embedding_multiplier");
  spec.decoder.residual_scale = multiplier("residual_multiplier");
  spec.head.scale = 1 / multiplier("logits_scaling");
  for (Layer& layer : spec.decoder.layers)
    layer.mixer.As<Attention>().scale = multiplier("attention_multiplier");
  return spec;
}

ModelSpec DefineWithExperts(const Settings& config, const Checkpoint& checkpoint) {
  ModelSpec spec = Define(config, checkpoint);
  const ExpertCounts counts = ReadExpertCounts(config, {8, 2});
  for (Layer& layer : spec.decoder.layers) {
    const std::string module = RootOf(layer) + "block_sparse_moe.";
    const FeedForward& dense = layer.feed_forward.As<FeedForward>();
    Experts experts = MakeExperts(module, counts, dense, dense.up.outputs);
    experts.router.scores.name =
        FirstStored(checkpoint, {module + "router.layer", module + "router"});
    if (checkpoint.Has(module + "input_linear.weight")) {
      experts.gate.fused = experts.up.fused = module + "input_linear.weight";
      experts.down.fused = module + "output_linear.weight";
    }
    layer.feed_forward = experts;
  }
  return spec;
}

const ArchitectureRegistration kWithExperts({
    .model_type = "granitemoe",
    .define = DefineWithExperts,
    .example_config = R"({"model_type": "granitemoe", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4,
        "num_key_value_heads": 2, "max_position_embeddings": 512, "num_local_experts": 12,
        "num_experts_per_tok": 4, "attention_multiplier": 0.3, "logits_scaling": 2})",
});

const ArchitectureRegistration kRegistration({
    .model_type = "granite",
    .define = Define,
    .example_config = R"({"model_type": "granite", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
        "num_key_value_heads": 2, "max_position_embeddings": 512, "embedding_multiplier": 0.5,
        "residual_multiplier": 0.7, "attention_multiplier": 0.3, "logits_scaling": 2})",
});

}  // namespace
}  // namespace npukit
