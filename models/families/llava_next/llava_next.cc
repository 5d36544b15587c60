// LlavaNext. Its `encode` graph turns one tile into features, and appends the newline embedding.
#include <string>
#include <vector>

#include "models/families/clip/vision_tower.h"
#include "models/families/config_fields.h"
#include "models/families/language_model.h"
#include "models/families/llava_next/processor.h"
#include "sdk/base/status.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

struct Projector {
  Projection first, second;
  Activation activation;
  std::string newline;
  std::vector<int64_t> feature_layers;
  int64_t skipped_tokens;
};

void Build(Network& net, const VisionTower& tower, const LayerStack& stack,
           const Projector& projector) {
  const std::vector<ValueId> states = tower.Build(net, stack);
  net.SetLabel("projector");
  std::vector<ValueId> chosen;
  for (const int64_t layer : projector.feature_layers) {
    const int64_t index = layer < 0 ? layer + std::ssize(states) : layer;
    if (index < 0 || index >= std::ssize(states)) {
      return net.Fail(InvalidArgument("`vision_feature_layer` is ", layer, ", and the tower has ",
                                      stack.layers.size(), " layers"));
    }
    chosen.push_back(states[index]);
  }
  ValueId x = chosen.size() == 1 ? chosen[0] : net.Add(Op::kConcat, chosen, {{"axis", int64_t{2}}});
  x = net.Slice(x, 1, projector.skipped_tokens, stack.positions.rows - projector.skipped_tokens);
  x = net.Project(net.Activate(net.Project(x, projector.first), projector.activation),
                  projector.second);
  const int64_t width = projector.second.outputs;
  const ValueId newline =
      net.Reshape(net.Pin(net.Stored(projector.newline, {width}, {})), {1, 1, width});
  net.AddOutput(signature::kHiddenStates,
                net.Add(Op::kConcat, {x, newline}, {{"axis", int64_t{1}}}));
}

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  ModelSpec spec = DefineLanguageModel(config, checkpoint);
  if (!config.Has("vision_config"))
    config.Reject("vision_config", "it must describe the vision tower");
  const VisionTower tower =
      DefineVisionTower(config.Child("vision_config"), checkpoint, "clip_vision_model");

  const bool keeps_class = config.String("vision_feature_select_strategy", "default") == "full";
  if (!keeps_class) config.Require("vision_feature_select_strategy", "default");
  const std::vector<int64_t> layers = config.Ints("vision_feature_layer", {-2});
  const std::string root = checkpoint.FindPrefix({"multi_modal_projector.linear_1.weight"}, "");
  const bool bias = config.Bool("multimodal_projector_bias", true);
  const int64_t hidden = spec.decoder.hidden;
  const Projector projector{
      .first = {root + "multi_modal_projector.linear_1", tower.stack.hidden * std::ssize(layers),
                hidden, bias},
      .second = {root + "multi_modal_projector.linear_2", hidden, hidden, bias},
      .activation = ReadActivation(config, "projector_hidden_act", "gelu"),
      .newline = checkpoint.FindPrefix({"image_newline"}, "") + "image_newline",
      .feature_layers = layers,
      .skipped_tokens = keeps_class ? 0 : 1};
  spec.encoder = {tower.stack, [=](Network& net, const LayerStack& stack, int64_t) {
                    Build(net, tower, stack, projector);
                  }};
  return spec;
}

const ArchitectureRegistration kRegistration({
    .model_type = "llava_next",
    .kind = ModelKind::kImageText,
    .define = Define,
    .make_image_text_processor = MakeLlavaNextProcessor,
    .example_config = R"({"model_type": "llava_next", "image_token_index": 319,
        "image_grid_pinpoints": [[12, 24], [24, 12], [24, 24]],
        "text_config": {"model_type": "llama", "vocab_size": 320, "hidden_size": 64,
            "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
            "num_key_value_heads": 2, "max_position_embeddings": 512},
        "vision_config": {"hidden_size": 32, "intermediate_size": 80, "num_hidden_layers": 3,
            "num_attention_heads": 2, "image_size": 12, "patch_size": 4}})",
});

}  // namespace
}  // namespace npukit
