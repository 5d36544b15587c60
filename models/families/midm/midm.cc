// Mi:dm. Its layout is not confirmed on published weights, so the tensors' shapes decide it: which
// way the matrices lie, which biases exist, and whether `c_fc` holds a gate.
#include <algorithm>
#include <optional>
#include <string>

#include "models/families/config_fields.h"
#include "models/families/gpt2/gpt2.h"

namespace npukit {
namespace {

void FollowShapes(const Checkpoint& checkpoint, bool gated, Layer& layer) {
  Attention& attention = layer.mixer.As<Attention>();
  FeedForward& feed = layer.feed_forward.As<FeedForward>();
  const std::optional<TensorType> qkv = checkpoint.TypeOf(attention.q.name + ".weight");
  const bool transposed = qkv.has_value() && qkv->rank() == 2 && qkv->dim(0) < qkv->dim(1);
  const std::optional<TensorType> up = checkpoint.TypeOf(feed.up.name + ".weight");
  const std::optional<TensorType> down = checkpoint.TypeOf(feed.down.name + ".weight");
  if (up.has_value() && down.has_value()) {
    gated = up->elements() == 2 * down->elements();
    feed.up.outputs = feed.down.inputs = down->elements() / feed.down.outputs;
  }
  for (Projection* projection :
       {&attention.q, &attention.k, &attention.v, &attention.o, &feed.up, &feed.down}) {
    projection->transposed = transposed;
    projection->bias = checkpoint.Has(projection->name + ".bias");
  }
  if (gated) {
    const int64_t inner = feed.up.outputs;
    Projection fused = feed.up;
    fused.outputs = 2 * inner;
    feed.gate = fused.Part(0, inner);
    feed.up = fused.Part(inner, inner);
  }
}

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  ModelSpec spec = DefineGpt2(config, checkpoint);
  if (!config.Bool("use_absolute_position_embedding", true)) spec.decoder.positions = {};
  const std::string norm_type = config.String("normalization_type", "layernorm");
  if (norm_type != "layernorm") config.Require("normalization_type", "layernorm1p");
  const auto adapt = [&](Norm& norm) {
    norm.gain_offset = norm_type == "layernorm1p" ? 1 : 0;
    norm.bias = !checkpoint.is_stored() || checkpoint.Has(norm.name + ".bias");
  };
  const std::string activation = config.String("activation_function", "gelu_new");
  const bool swiglu = activation.ends_with("swiglu");
  const double share = config.Float("rotary_percentage", 1);
  if (share <= 0 || share > 1)
    config.Reject("rotary_percentage", "it must be above 0 and at most 1");

  adapt(spec.decoder.final_norm);
  for (Layer& layer : spec.decoder.layers) {
    Attention& attention = layer.mixer.As<Attention>();
    // With this setting the model divides the scores by the layer's number, and multiplies them by
    // it again before the softmax.
    if (config.Bool("scale_qk_by_inverse_layer_idx", false))
      attention.scale = spec.decoder.layers[0].mixer.As<Attention>().scale;
    adapt(layer.mixer_norms.before);
    adapt(layer.feed_forward_norms.before);
    FollowShapes(checkpoint, swiglu, layer);
    layer.feed_forward.As<FeedForward>().activation =
        swiglu ? Activation::kSilu : ParseActivation(config, "activation_function", activation);
    if (!config.Bool("use_rotary_position_embedding", false)) continue;
    const auto width =
        static_cast<int64_t>(static_cast<double>(attention.head_dim) * std::clamp(share, 0.0, 1.0));
    if (width == 0 || width % 2 != 0)
      config.Reject("rotary_percentage", "an even number of each head's elements must rotate");
    attention.rope = Rope{.width = width, .max_positions = spec.max_positions};
  }
  return spec;
}

const ArchitectureRegistration kRegistration({
    .model_type = "midm-bitext-S",
    .define = Define,
    .example_config = R"({"model_type": "midm-bitext-S", "vocab_size": 320, "n_embd": 64,
        "n_inner": 160, "n_layer": 2, "n_head": 4, "n_positions": 512, "tie_word_embeddings": false,
        "activation_function": "swiglu", "normalization_type": "layernorm1p",
        "use_absolute_position_embedding": false, "use_rotary_position_embedding": true,
        "rotary_percentage": 0.5, "scale_attn_by_inverse_layer_idx": true})",
});

}  // namespace
}  // namespace npukit
