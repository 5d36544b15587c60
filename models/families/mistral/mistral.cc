#include "models/families/config_fields.h"
#include "models/families/llama/llama_like.h"

namespace npukit {
namespace {

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  ModelSpec spec = DefineLlamaLike(
      config, checkpoint, {.intermediate_size = 14336, .kv_heads = 8, .max_positions = 131072});
  ReadSlidingLayers(config, ReadWindow(config, 4096), [](int64_t) { return true; }, spec);
  return spec;
}

const ArchitectureRegistration kRegistration({
    .model_type = "mistral",
    .define = Define,
    .example_config = R"({"model_type": "mistral", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
        "num_key_value_heads": 2, "max_position_embeddings": 512, "sliding_window": 12})",
});

}  // namespace
}  // namespace npukit
