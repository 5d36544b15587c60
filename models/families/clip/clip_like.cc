#include "models/families/clip/clip_like.h"

#include "absl/strings/str_cat.h"
#include "models/families/config_fields.h"

namespace npukit {

std::vector<Layer> DefineClipLayers(const Settings& config, const std::string& root, int64_t hidden,
                                    const Norm& norm, const ClipLike& defaults) {
  const int64_t inner = config.Size("intermediate_size", defaults.inner);
  const int64_t heads = ReadDivisor(config, "num_attention_heads", defaults.heads, hidden);
  std::vector<Layer> layers(ReadLayerCount(config, "num_hidden_layers", 12));
  for (size_t i = 0; i < layers.size(); ++i) {
    const auto at = [&](const char* name) {
      return absl::StrCat(root, "encoder.layers.", i, ".", name);
    };
    layers[i] = {.mixer = BiasedAttention(at("self_attn"), hidden, heads),
                 .feed_forward = FeedForward{.up = {at("mlp.fc1"), hidden, inner, true},
                                             .down = {at("mlp.fc2"), inner, hidden, true},
                                             .activation = ReadActivation(config, "hidden_act",
                                                                          defaults.activation)},
                 .mixer_norms = {norm.Named(at("layer_norm1"))},
                 .feed_forward_norms = {norm.Named(at("layer_norm2"))}};
  }
  return layers;
}

}  // namespace npukit
