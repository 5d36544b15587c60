// Qwen2-VL, Qwen2.5-VL and Qwen3-VL. Each `encode` graph turns one whole image into its tokens.
#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "models/families/config_fields.h"
#include "models/families/qwen_vl/image_processor.h"
#include "models/families/qwen_vl/processor.h"
#include "models/families/qwen_vl/qwen_vl_text.h"
#include "models/families/qwen_vl/vision_tower.h"
#include "sdk/base/status.h"

namespace npukit::qwen_vl {
namespace {

// The tokens of the smallest graph. Each further graph takes twice those of the one before.
constexpr int64_t kSmallestBucket = 64;

// The tokens of the largest image that the checkpoint's processor makes. A processor that is absent
// or wrong is reported when an image is given to it, since tensors and text do without.
int64_t ProcessorLimit(const std::string& folder) {
  if (folder.empty()) return Qwen2VlImageProcessor::kDefaultMaxTokens;
  const absl::StatusOr<Qwen2VlImageProcessor> processor = Qwen2VlImageProcessor::Load(folder);
  return processor.ok() ? processor->MaxTokens() : Qwen2VlImageProcessor::kDefaultMaxTokens;
}

absl::StatusOr<std::vector<int64_t>> Buckets(const PatchLayout& layout, int64_t default_tokens,
                                             const std::vector<int64_t>& image_size) {
  const int64_t unit = layout.patches_per_token();
  int64_t largest = std::min(default_tokens, kMaxPatches / unit);
  if (!image_size.empty()) {
    NPUKIT_ASSIGN_OR_RETURN(const ImageSize grid, GridOfOption(layout, image_size));
    largest = grid.area();
  }
  std::vector<int64_t> lengths;
  for (int64_t tokens = kSmallestBucket; tokens < largest; tokens *= 2)
    lengths.push_back(tokens * unit);
  lengths.push_back(largest * unit);
  return lengths;
}

template <Version kVersion>
ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  // Before Qwen3-VL, transformers 4 kept the language model's settings at the top.
  const bool is_nested = kVersion == Version::kV3 || config.Has("text_config");
  const Settings text = is_nested ? config.Child("text_config") : config;
  ModelSpec spec = kVersion == Version::kV3 ? DefineQwen3VlText(text, checkpoint)
                                            : DefineQwen2VlText(text, checkpoint);
  // A nested config leaves out whatever has its default.
  spec.max_positions_is_stated = true;
  if (config.Bool("tie_word_embeddings", false)) NameHead(checkpoint, true, spec);

  const Settings vision = config.Child("vision_config");
  const VisionTower tower = DefineVisionTower(vision, checkpoint, kVersion, spec.decoder.hidden);
  spec.decoder.deepstack_layers = std::ssize(tower.deepstack);
  if (tower.deepstack.size() > spec.decoder.layers.size())
    vision.Reject("deepstack_visual_indexes", "it has more entries than the decoder has layers");
  const int64_t default_tokens = std::min(ProcessorLimit(checkpoint.folder()), spec.max_positions);
  spec.encoder = {.stack = tower.stack,
                  .build = [tower](Network& net, const LayerStack& stack,
                                   int64_t length) { tower.Build(net, stack, length); },
                  .buckets =
                      [layout = tower.layout, default_tokens](const std::vector<int64_t>& size) {
                        return Buckets(layout, default_tokens, size);
                      }};
  return spec;
}

template <Version kVersion>
std::unique_ptr<ImageTextProcessor> MakeProcessorOf(const Settings& config) {
  return MakeProcessor(config, kVersion);
}

const ArchitectureRegistration kQwen2({
    .model_type = "qwen2_vl",
    .kind = ModelKind::kImageText,
    .define = Define<Version::kV2>,
    .make_image_text_processor = MakeProcessorOf<Version::kV2>,
    .example_config = R"({"model_type": "qwen2_vl", "image_token_id": 319, "vocab_size": 320,
        "hidden_size": 64, "intermediate_size": 160, "num_hidden_layers": 2,
        "num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": 256,
        "rope_scaling": {"type": "mrope", "mrope_section": [2, 3, 3]},
        "vision_config": {"depth": 2, "embed_dim": 32, "hidden_size": 64, "mlp_ratio": 2,
            "num_heads": 2, "patch_size": 4}})",
});

const ArchitectureRegistration kQwen25({
    .model_type = "qwen2_5_vl",
    .kind = ModelKind::kImageText,
    .define = Define<Version::kV25>,
    .make_image_text_processor = MakeProcessorOf<Version::kV25>,
    .example_config = R"({"model_type": "qwen2_5_vl", "image_token_id": 319, "vocab_size": 320,
        "hidden_size": 64, "intermediate_size": 160, "num_hidden_layers": 2,
        "num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": 256,
        "rope_scaling": {"type": "mrope", "mrope_section": [2, 3, 3]},
        "vision_config": {"depth": 2, "hidden_size": 32, "intermediate_size": 80,
            "out_hidden_size": 64, "num_heads": 2, "patch_size": 4, "window_size": 24,
            "fullatt_block_indexes": [1]}})",
});

const ArchitectureRegistration kQwen3({
    .model_type = "qwen3_vl",
    .kind = ModelKind::kImageText,
    .define = Define<Version::kV3>,
    .make_image_text_processor = MakeProcessorOf<Version::kV3>,
    .example_config = R"({"model_type": "qwen3_vl", "image_token_id": 319,
        "text_config": {"vocab_size": 320, "hidden_size": 64, "intermediate_size": 160,
            "num_hidden_layers": 3, "num_attention_heads": 4, "num_key_value_heads": 2,
            "head_dim": 16, "max_position_embeddings": 256,
            "rope_parameters": {"rope_type": "default", "mrope_section": [4, 2, 2]}},
        "vision_config": {"depth": 3, "hidden_size": 32, "intermediate_size": 80,
            "out_hidden_size": 64, "num_heads": 2, "patch_size": 4, "num_position_embeddings": 25,
            "deepstack_visual_indexes": [0, 1]}})",
});

}  // namespace
}  // namespace npukit::qwen_vl
