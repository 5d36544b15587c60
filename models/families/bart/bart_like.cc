#include "models/families/bart/bart_like.h"

#include "absl/strings/str_cat.h"
#include "models/families/config_fields.h"

namespace npukit {

LayerStack DefineBartLike(const Settings& config, const BartLike& variant) {
  const std::string& side = variant.side;
  const int64_t hidden = config.Size("d_model", variant.hidden);
  const int64_t heads = ReadDivisor(config, side + "_attention_heads", variant.heads, hidden);
  const int64_t inner = config.Size(side + "_ffn_dim", variant.inner);
  LayerStack stack{.hidden = hidden};
  stack.layers.resize(ReadLayerCount(config, side + "_layers", variant.layers));
  for (size_t i = 0; i < stack.layers.size(); ++i) {
    const auto at = [&](const char* name) {
      return absl::StrCat(variant.root, side, ".layers.", i, ".", name);
    };
    const auto attention = [&](const char* name) {
      Attention result = BiasedAttention(at(name), hidden, heads);
      result.k.bias = variant.key_bias;
      return result;
    };
    Layer& layer = stack.layers[i];
    layer.mixer = attention("self_attn");
    layer.mixer_norms.*variant.norm_place = BartNorm(at("self_attn_layer_norm"));
    if (side == "decoder") {
      layer.cross_attention = CrossAttention{attention("encoder_attn")};
      layer.cross_attention_norms.*variant.norm_place = BartNorm(at("encoder_attn_layer_norm"));
    }
    layer.feed_forward =
        FeedForward{.up = {at("fc1"), hidden, inner, true},
                    .down = {at("fc2"), inner, hidden, true},
                    .activation = ReadActivation(config, "activation_function", "gelu")};
    layer.feed_forward_norms.*variant.norm_place = BartNorm(at("final_layer_norm"));
  }
  return stack;
}

}  // namespace npukit
