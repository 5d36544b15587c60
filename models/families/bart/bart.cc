#include <cmath>
#include <string>

#include "models/families/bart/bart_like.h"
#include "models/families/config_fields.h"
#include "models/families/text_encoder.h"

namespace npukit {
namespace {

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  const std::string root = checkpoint.FindPrefix({"encoder.embed_positions.weight"}, "model.");
  const int64_t positions = config.Size("max_position_embeddings", 1024);
  const auto define_side = [&](const std::string& side) {
    LayerStack stack = DefineBartLike(config, {side, root, 1024, 12, 16, 4096});
    stack.tokens = {.name = FirstStored(
                        checkpoint, {root + side + ".embed_tokens", root + "shared",
                                     root + "decoder.embed_tokens", root + "encoder.embed_tokens"}),
                    .rows = config.Size("vocab_size", 50265),
                    .scale = config.Bool("scale_embedding", false) ? std::sqrt(stack.hidden) : 1};
    stack.positions = {.name = root + side + ".embed_positions", .rows = positions, .skipped = 2};
    stack.embedding_norm = BartNorm(root + side + ".layernorm_embedding");
    return stack;
  };
  ModelSpec spec{.decoder = define_side("decoder"),
                 .max_positions = positions,
                 .encoder = EncoderSpec{.stack = define_side("encoder"),
                                        .build = BuildTextEncoder,
                                        .length = positions,
                                        .max_length = positions}};
  NameHead(checkpoint, config.Bool("tie_word_embeddings", true), spec);
  if (checkpoint.Has("final_logits_bias")) spec.head.bias = "final_logits_bias";
  return spec;
}

const ArchitectureRegistration kRegistration({
    .model_type = "bart",
    .kind = ModelKind::kSeq2Seq,
    .define = Define,
    .example_config = R"({"model_type": "bart", "vocab_size": 320, "d_model": 64,
        "encoder_layers": 2, "encoder_attention_heads": 4, "encoder_ffn_dim": 160,
        "decoder_layers": 2, "decoder_attention_heads": 2, "decoder_ffn_dim": 96,
        "max_position_embeddings": 64, "tie_word_embeddings": false, "decoder_start_token_id": 2})",
});

}  // namespace
}  // namespace npukit
