// Gemma 3 with images. Its `encode` graph turns one image into its tokens.
#include <cmath>
#include <string>

#include "models/families/clip/vision_tower.h"
#include "models/families/config_fields.h"
#include "models/families/gemma3/gemma3_text.h"
#include "models/families/gemma3/processor.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

struct Projector {
  std::string root;
  int64_t tokens_per_side;
  int64_t outputs;
};

void Build(Network& net, const VisionTower& tower, const LayerStack& stack,
           const Projector& projector) {
  ValueId x = tower.Build(net, stack).back();
  net.SetLabel("projector");
  const int64_t side = projector.tokens_per_side;
  const int64_t pool = tower.side() / side;
  x = net.Reshape(net.Normalize(x, stack.final_norm), {side, pool, side, pool, stack.hidden});
  x = net.Reshape(net.Transpose(x, {0, 2, 1, 3, 4}), {1, side * side, pool * pool, stack.hidden});
  x = net.Normalize(net.Add(Op::kMean, {x}, {{"axis", int64_t{2}}}),
                    {.epsilon = stack.final_norm.epsilon,
                     .gain_offset = 1,
                     .name = projector.root + "mm_soft_emb_norm"});
  const ValueId matrix =
      net.Stored(projector.root + "mm_input_projection_weight", {stack.hidden, projector.outputs},
                 {0, 1 / std::sqrt(stack.hidden)});
  net.AddOutput(signature::kHiddenStates, net.Add(Op::kLinear, {x, net.Transpose(matrix, {1, 0})}));
}

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  ModelSpec spec = DefineGemma3Text(config.Child("text_config"), checkpoint);
  // transformers caps the logits of the text-only model, and not these.
  spec.head.softcap = 0;
  if (!config.Bool("tie_word_embeddings", true)) NameHead(checkpoint, false, spec);
  config.Child("vision_config").Require("model_type", "siglip_vision_model");
  const VisionTower tower =
      DefineVisionTower(config.Child("vision_config"), checkpoint, "siglip_vision_model");
  spec.bidirectional_tokens = config.Size("mm_tokens_per_image", 256);
  const Projector projector{
      checkpoint.FindPrefix({"mm_input_projection_weight"}, "multi_modal_projector."),
      std::llround(std::sqrt(spec.bidirectional_tokens)), spec.decoder.hidden};
  const int64_t side = projector.tokens_per_side;
  if (side * side != spec.bidirectional_tokens || tower.side() % side != 0) {
    config.Reject("mm_tokens_per_image",
                  "it must be a square whose side divides the patches of an image's side");
  }
  spec.encoder = {tower.stack, [=](Network& net, const LayerStack& stack, int64_t) {
                    Build(net, tower, stack, projector);
                  }};
  return spec;
}

const ArchitectureRegistration kRegistration({
    .model_type = "gemma3",
    .kind = ModelKind::kImageText,
    .define = Define,
    .make_image_text_processor = MakeGemma3Processor,
    .example_config = R"({"model_type": "gemma3", "mm_tokens_per_image": 9,
        "boi_token_index": 317, "eoi_token_index": 318, "image_token_index": 319,
        "text_config": {"vocab_size": 320, "hidden_size": 64, "intermediate_size": 160,
            "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2,
            "head_dim": 16, "query_pre_attn_scalar": 16, "max_position_embeddings": 512,
            "sliding_window": 12, "sliding_window_pattern": 2},
        "vision_config": {"hidden_size": 32, "intermediate_size": 80, "num_hidden_layers": 2,
            "num_attention_heads": 2, "image_size": 24, "patch_size": 4}})",
});

}  // namespace
}  // namespace npukit
