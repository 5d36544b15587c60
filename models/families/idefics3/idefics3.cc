// Idefics3 and SmolVLM, which are one architecture. Its `encode` graph turns a tile into its
// tokens.
#include <string>
#include <vector>

#include "models/blocks/stack_builder.h"
#include "models/families/clip/clip_like.h"
#include "models/families/config_fields.h"
#include "models/families/idefics3/processor.h"
#include "models/families/idefics3/tile_layout.h"
#include "models/families/language_model.h"
#include "sdk/base/status.h"
#include "sdk/runtime/signature.h"

namespace npukit::idefics3 {
namespace {

struct Tower {
  TileLayout layout;
  std::string patch_embedding;
  Projection connector;
};

void Build(Network& net, const Tower& tower, const LayerStack& stack, int64_t length) {
  const TileLayout& layout = tower.layout;
  const int64_t patch = layout.patch_size;
  net.SetLabel("patches");
  ValueId x = net.ProjectWindows(
      net.Input(signature::kPatches, {DType::kF32, {1, length, layout.channels * patch * patch}}),
      tower.patch_embedding, {stack.hidden, layout.channels, patch, patch}, /*bias=*/true);
  x = StackBuilder(net, stack, {.tokens = length, .padded = true, .takes_positions = true}).Run(x);
  net.SetLabel("projector");
  x = net.Add(Op::kGather,
              {net.Reshape(x, {length, stack.hidden}), net.Indices(kShuffle, {1, length})});
  x = net.Reshape(x, {1, length / (layout.scale * layout.scale), tower.connector.inputs});
  net.AddOutput(signature::kHiddenStates, net.Project(x, tower.connector));
}

absl::StatusOr<std::vector<int64_t>> Buckets(const TileLayout& layout, const std::string& folder,
                                             const std::vector<int64_t>& image_size) {
  NPUKIT_ASSIGN_OR_RETURN(const int64_t size, layout.LargestTile(image_size, folder));
  NPUKIT_ASSIGN_OR_RETURN(const int64_t tokens, WithContext(layout.Tokens(size), "`image_size`"));
  return std::vector{tokens * layout.scale * layout.scale};
}

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  for (const char* key : {"text_config", "vision_config"}) {
    if (!config.Has(key)) config.Reject(key, "it must describe that part of the model");
  }
  ModelSpec spec = DefineLanguageModel(config, checkpoint);
  const Settings vision = config.Child("vision_config");
  const TileLayout layout = ReadTileLayout(config);
  const std::string root =
      checkpoint.FindPrefix({"embeddings.patch_embedding.weight"}, "model.vision_model.");
  const int64_t hidden = vision.Size("hidden_size", 1152);
  const Norm norm = ReadLayerNorm(vision, 1e-6);
  const LayerStack stack{
      .hidden = hidden,
      .positions = {root + "embeddings.position_embedding",
                    layout.table_side() * layout.table_side()},
      .layers = DefineClipLayers(vision, root, hidden, norm, {3072, 16, "gelu_pytorch_tanh"}),
      .final_norm = norm.Named(root + "post_layernorm")};
  const std::string connector = "connector.modality_projection.proj";
  const Tower tower{
      .layout = layout,
      .patch_embedding = root + "embeddings.patch_embedding",
      .connector = {
          checkpoint.FindPrefix({connector + ".weight", connector + ".weight_packed"}, "model.") +
              connector,
          hidden * layout.scale * layout.scale, spec.decoder.hidden}};
  spec.encoder = {
      .stack = stack,
      .build = [tower](Network& net, const LayerStack& layers,
                       int64_t length) { Build(net, tower, layers, length); },
      .buckets = [layout, folder = checkpoint.folder()](
                     const std::vector<int64_t>& size) { return Buckets(layout, folder, size); }};
  return spec;
}

const ArchitectureRegistration kIdefics3({
    .model_type = "idefics3",
    .kind = ModelKind::kImageText,
    .define = Define,
    .make_image_text_processor = MakeProcessor,
    .example_config = R"({"model_type": "idefics3", "image_token_id": 319, "scale_factor": 2,
        "text_config": {"model_type": "llama", "vocab_size": 320, "hidden_size": 64,
            "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
            "num_key_value_heads": 2, "max_position_embeddings": 512},
        "vision_config": {"hidden_size": 32, "intermediate_size": 80, "num_hidden_layers": 2,
            "num_attention_heads": 2, "image_size": 24, "patch_size": 4}})",
});

const ArchitectureRegistration kSmolVlm({
    .model_type = "smolvlm",
    .kind = ModelKind::kImageText,
    .define = Define,
    .make_image_text_processor = MakeProcessor,
    .example_config = R"({"model_type": "smolvlm", "image_token_id": 319, "scale_factor": 3,
        "text_config": {"model_type": "llama", "vocab_size": 320, "hidden_size": 64,
            "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
            "num_key_value_heads": 2, "max_position_embeddings": 512},
        "vision_config": {"hidden_size": 32, "intermediate_size": 80, "num_hidden_layers": 2,
            "num_attention_heads": 2, "image_size": 26, "patch_size": 4}})",
});

}  // namespace
}  // namespace npukit::idefics3
