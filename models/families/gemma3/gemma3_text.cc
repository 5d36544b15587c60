#include "models/families/gemma3/gemma3_text.h"

#include <cmath>

#include "models/families/config_fields.h"
#include "models/families/gemma/gemma.h"

namespace npukit {

// `attn_logit_softcapping` is not read: transformers does not apply it to Gemma 3.
ModelSpec DefineGemma3Text(const Settings& config, const Checkpoint& checkpoint) {
  LlamaLike variant = Gemma2Variant(config);
  variant.vocab_size = 262208;
  variant.max_positions = 131072;
  variant.rope.theta = 1e6;
  variant.qk_norm = LlamaLike::QkNorm::kEachHead;
  ModelSpec spec = DefineLlamaLike(config, checkpoint, variant);
  const int64_t pattern = config.Size("sliding_window_pattern", 6);
  ReadSlidingLayers(
      config, config.Size("sliding_window", 4096),
      [&](int64_t layer) { return (layer + 1) % pattern != 0; }, spec);
  const Rope local =
      ReadRope(config, {.head_dim = spec.decoder.layers[0].mixer.As<Attention>().head_dim,
                        .max_positions = spec.max_positions,
                        .layer_type = "sliding_attention",
                        .theta_key = "rope_local_base_freq",
                        .scaled = false});
  for (Layer& layer : spec.decoder.layers) {
    Attention& attention = layer.mixer.As<Attention>();
    attention.scale = 1 / std::sqrt(config.Float("query_pre_attn_scalar", 256));
    if (attention.window > 0) attention.rope = local;
  }
  spec.decoder.overflows_fp16 = true;
  spec.head.softcap = config.Float("final_logit_softcapping", 0);
  spec.prefill_chunk_size = 256;
  // Published configs leave out whatever has its default.
  spec.max_positions_is_stated = true;
  return spec;
}

namespace {

const ArchitectureRegistration kRegistration({
    .model_type = "gemma3_text",
    .define = DefineGemma3Text,
    .example_config = R"({"model_type": "gemma3_text", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 3, "num_attention_heads": 4,
        "num_key_value_heads": 2, "head_dim": 24, "query_pre_attn_scalar": 20,
        "max_position_embeddings": 512, "sliding_window": 12, "sliding_window_pattern": 2,
        "rope_scaling": {"rope_type": "linear", "factor": 8}})",
});

}  // namespace
}  // namespace npukit
