#include <cmath>

#include "models/families/config_fields.h"
#include "models/families/gemma/gemma.h"

namespace npukit {
namespace {

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  ModelSpec spec = DefineLlamaLike(config, checkpoint, Gemma2Variant(config));
  ReadSlidingLayers(
      config, ReadWindow(config, 4096), [](int64_t layer) { return layer % 2 == 0; }, spec);
  // Null turns a cap off.
  const auto cap = [&](const char* key, double usual) {
    return config.Float(key, config.json().contains(key) ? 0 : usual);
  };
  for (Layer& layer : spec.decoder.layers) {
    Attention& attention = layer.mixer.As<Attention>();
    attention.scale = 1 / std::sqrt(config.Float("query_pre_attn_scalar", 256));
    attention.softcap = cap("attn_logit_softcapping", 50);
  }
  spec.head.softcap = cap("final_logit_softcapping", 30);
  return spec;
}

const ArchitectureRegistration kRegistration({
    .model_type = "gemma2",
    .define = Define,
    .example_config = R"({"model_type": "gemma2", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
        "num_key_value_heads": 2, "head_dim": 16, "query_pre_attn_scalar": 16,
        "max_position_embeddings": 512, "sliding_window": 12, "attn_logit_softcapping": 2})",
});

}  // namespace
}  // namespace npukit
