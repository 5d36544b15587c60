#include "models/families/config_fields.h"
#include "models/families/expert_fields.h"
#include "models/families/llama/llama_like.h"

namespace npukit {

namespace {

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  ModelSpec spec = DefineLlamaLike(config, checkpoint,
                                   {.intermediate_size = 14336,
                                    .kv_heads = 8,
                                    .max_positions = 131072,
                                    .epsilon = 1e-5,
                                    .rope = {.theta = 1e6}});
  ReadSlidingLayers(config, ReadWindow(config, 0), [](int64_t) { return true; }, spec);
  const ExpertCounts counts = ReadExpertCounts(config, {8, 2});
  for (Layer& layer : spec.decoder.layers) {
    const std::string root = RootOf(layer);
    const bool is_renamed = checkpoint.Has(root + "mlp.gate.weight");
    const FeedForward& dense = layer.feed_forward.As<FeedForward>();
    Experts experts = MakeExperts(root + (is_renamed ? "mlp." : "block_sparse_moe."), counts, dense,
                                  dense.up.outputs);
    if (!is_renamed) {
      experts.gate.suffix = ".w1";
      experts.up.suffix = ".w3";
      experts.down.suffix = ".w2";
    }
    layer.feed_forward = experts;
  }
  return spec;
}

const ArchitectureRegistration kRegistration({
    .model_type = "mixtral",
    .define = Define,
    .example_config = R"({"model_type": "mixtral", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4,
        "num_key_value_heads": 2, "max_position_embeddings": 512, "num_local_experts": 6})",
});

}  // namespace

}  // namespace npukit
