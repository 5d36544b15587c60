#include <vector>

#include "models/families/config_fields.h"
#include "models/families/llama/llama_like.h"

namespace npukit {
namespace {

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  const bool bias = config.Bool("attention_bias", false);
  ModelSpec spec = DefineLlamaLike(config, checkpoint,
                                   {.vocab_size = 128256,
                                    .hidden_size = 2048,
                                    .layers = 36,
                                    .heads = 16,
                                    .kv_heads = 4,
                                    .max_positions = 32768,
                                    .rope = {.theta = 2e6},
                                    .tied = true,
                                    .qkv_bias = bias,
                                    .o_bias = bias,
                                    .mlp_bias = config.Bool("mlp_bias", false)});
  std::vector<Layer>& layers = spec.decoder.layers;
  // In spite of its name, this list has a 1 for each layer that does use RoPE.
  const std::vector<int64_t> listed = config.Ints("no_rope_layers");
  if (config.Has("no_rope_layers") && listed.size() < layers.size())
    config.Reject("no_rope_layers", "it must have an entry for each layer");
  const auto lacks_rope = [&](int64_t layer) {
    return layer < std::ssize(listed) ? listed[layer] == 0
                                      : (layer + 1) % config.Size("no_rope_layer_interval", 4) == 0;
  };
  for (int64_t i = 0; i < std::ssize(layers); ++i) {
    if (lacks_rope(i)) layers[i].mixer.As<Attention>().rope.reset();
  }
  const bool slides = config.Bool("use_sliding_window", false);
  ReadSlidingLayers(
      config, ReadWindow(config, 0), [&](int64_t layer) { return slides && lacks_rope(layer); },
      spec);
  return spec;
}

const ArchitectureRegistration kRegistration({
    .model_type = "smollm3",
    .define = Define,
    .example_config = R"({"model_type": "smollm3", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
        "num_key_value_heads": 2, "max_position_embeddings": 512, "no_rope_layer_interval": 2,
        "tie_word_embeddings": false})",
});

}  // namespace
}  // namespace npukit
