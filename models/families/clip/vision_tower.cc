#include "models/families/clip/vision_tower.h"

#include "absl/strings/str_cat.h"
#include "models/blocks/stack_builder.h"
#include "models/families/clip/clip_like.h"
#include "models/families/config_fields.h"

namespace npukit {

std::vector<ValueId> VisionTower::Build(Network& net, const LayerStack& layers) const {
  net.SetLabel("patches");
  ValueId x = net.Input("pixel_values", {DType::kF32, {1, channels, image_size, image_size}});
  // Pixels past the last whole patch are dropped.
  const int64_t used = side() * patch_size;
  if (used < image_size) x = net.Slice(net.Slice(x, 2, 0, used), 3, 0, used);
  x = net.Transpose(net.Reshape(x, {channels, side(), patch_size, side(), patch_size}),
                    {1, 3, 0, 2, 4});
  x = net.ProjectWindows(net.Reshape(x, {1, side() * side(), channels * patch_size * patch_size}),
                         root + "embeddings.patch_embedding",
                         {layers.hidden, channels, patch_size, patch_size}, !is_clip);
  if (is_clip) {
    const ValueId token = net.Stored(root + "embeddings.class_embedding", {layers.hidden}, {});
    x = net.Add(Op::kConcat, {net.Reshape(token, {1, 1, layers.hidden}), x},
                {{"axis", int64_t{1}}});
  }
  StackBuilder builder(net, layers, {.tokens = layers.positions.rows});
  std::vector<ValueId> states = {builder.Begin(x)};
  for (int64_t i = 0; i < std::ssize(layers.layers); ++i)
    states.push_back(builder.RunLayer(states.back(), i));
  return states;
}

VisionTower DefineVisionTower(const Settings& config, const Checkpoint& checkpoint,
                              std::string_view usual_type) {
  const bool is_clip = config.String("model_type", usual_type) == "clip_vision_model";
  if (!is_clip) config.Require("model_type", "siglip_vision_model");
  VisionTower tower{.root = checkpoint.FindPrefix({"embeddings.patch_embedding.weight"},
                                                  "vision_tower.vision_model."),
                    .image_size = config.Size("image_size", 224),
                    .patch_size = config.Size("patch_size", is_clip ? 32 : 16),
                    .channels = config.Size("num_channels", 3),
                    .is_clip = is_clip};
  constexpr int64_t kMaxImageSize = 1 << 14;
  if (tower.image_size < tower.patch_size || tower.image_size > kMaxImageSize) {
    config.Reject("image_size", absl::StrCat("it must be from `patch_size` to ", kMaxImageSize));
    tower.image_size = tower.patch_size = 1;
  }
  const int64_t hidden = config.Size("hidden_size", 768);
  const Norm norm = ReadLayerNorm(config, is_clip ? 1e-5 : 1e-6);
  tower.stack = {.hidden = hidden,
                 .positions = {tower.root + "embeddings.position_embedding",
                               tower.side() * tower.side() + is_clip},
                 .embedding_norm = norm.Named(is_clip ? tower.root + "pre_layrnorm" : ""),
                 .final_norm = norm.Named(tower.root + "post_layernorm")};
  tower.stack.layers = DefineClipLayers(config, tower.root, hidden, norm,
                                        {3072, 12, is_clip ? "quick_gelu" : "gelu_pytorch_tanh"});
  return tower;
}

}  // namespace npukit
