// CLIP's text transformer, saved alone or within a whole CLIP model.
#include <string>

#include "models/families/clip/clip_like.h"
#include "models/families/config_fields.h"
#include "models/families/text_encoder.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

// Early configs gave this id by mistake. The end token then has the vocabulary's highest id.
constexpr int64_t kLegacyEndId = 2;

EncoderOnlySpec Define(const Settings& whole, const Checkpoint& checkpoint, DecoderOutput head) {
  const bool is_nested = whole.String("model_type") == "clip";
  // As in transformers, the older of the two keys wins.
  const Settings config =
      is_nested ? whole.Child(whole.Has("text_config_dict") ? "text_config_dict" : "text_config")
                : whole;
  const std::string root =
      checkpoint.FindPrefix({"embeddings.token_embedding.weight"}, "text_model.");
  const int64_t hidden = config.Size("hidden_size", 512);
  const Norm norm = ReadLayerNorm(config, 1e-5);
  const int64_t end_id = config.Int("eos_token_id", 49407);
  const TextInput input{.vocab_size = config.Size("vocab_size", 49408),
                        .positions = config.Size("max_position_embeddings", 77),
                        .causal = true,
                        .pooling = end_id == kLegacyEndId ? TextInput::Pooling::kHighestId
                                                          : TextInput::Pooling::kEndToken,
                        .end_id = end_id};
  const Projection projection{"text_projection", hidden, whole.Size("projection_dim", 512)};
  return {.input = input,
          .stack = {.hidden = hidden,
                    .tokens = {root + "embeddings.token_embedding", input.vocab_size},
                    .positions = {root + "embeddings.position_embedding", input.positions},
                    .layers = DefineClipLayers(config, root, hidden, norm, {2048, 8, "quick_gelu"}),
                    .final_norm = norm.Named(root + "final_layer_norm")},
          .build = [=](Network& net, const LayerStack& stack, const CompileOptions& options) {
            const ValueId states =
                EncodeText(net, stack, {}, {options.batch_size, options.max_seq_len});
            net.AddOutput(signature::kHiddenStates, states);
            const ValueId pooled = PickPooledToken(net, states);
            if (head == DecoderOutput::kProjection) {
              net.AddOutput("text_embeds", net.Project(pooled, projection));
            } else {
              net.AddOutput(signature::kPooled, pooled);
            }
          }};
}

const ArchitectureRegistration kAlone({
    .model_type = "clip_text_model",
    .kind = ModelKind::kTextEncoder,
    .define_encoder_only = Define,
    .heads = {{"Model", DecoderOutput::kHiddenStates},
              {"WithProjection", DecoderOutput::kProjection}},
    .example_config = R"({"model_type": "clip_text_model", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
        "projection_dim": 48, "eos_token_id": 2})",
});

const ArchitectureRegistration kNested({
    .model_type = "clip",
    .kind = ModelKind::kTextEncoder,
    .define_encoder_only = Define,
    .heads = {{"TextModel", DecoderOutput::kHiddenStates},
              {"CLIPModel", DecoderOutput::kProjection}},
    .example_config = R"({"model_type": "clip", "projection_dim": 48, "text_config": {
        "vocab_size": 24, "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 1,
        "num_attention_heads": 4, "hidden_act": "gelu", "eos_token_id": 23}})",
});

}  // namespace
}  // namespace npukit
