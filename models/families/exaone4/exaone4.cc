#include "models/families/config_fields.h"
#include "models/families/llama/llama_like.h"

namespace npukit {
namespace {

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  ModelSpec spec = DefineLlamaLike(config, checkpoint,
                                   {.vocab_size = 102400,
                                    .intermediate_size = 16384,
                                    .kv_heads = 32,
                                    .epsilon = 1e-5,
                                    .qk_norm = LlamaLike::QkNorm::kEachHead,
                                    .norms = LlamaLike::Norms::kAfter});
  const int64_t window = ReadWindow(config, 4096);
  // A pattern such as "LLLG" comes with `layer_types`, and is then not read.
  const auto slides = [&](int64_t layer) {
    return window > 0 && (layer + 1) % config.Size("sliding_window_pattern", 4) != 0;
  };
  ReadSlidingLayers(config, window, slides, spec);
  // In a model that has a window, the layers that see everything have no position encoding.
  for (Layer& layer : spec.decoder.layers) {
    Attention& attention = layer.mixer.As<Attention>();
    if (window > 0 && attention.window == 0) attention.rope.reset();
  }
  return spec;
}

const ArchitectureRegistration kRegistration({
    .model_type = "exaone4",
    .define = Define,
    .example_config = R"({"model_type": "exaone4", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
        "num_key_value_heads": 2, "max_position_embeddings": 512, "sliding_window": 12,
        "sliding_window_pattern": 2})",
});

}  // namespace
}  // namespace npukit
