// Phi-3, Phi-3.5 and Phi-4.
#include "models/families/config_fields.h"
#include "models/families/llama/llama_like.h"

namespace npukit {
namespace {

// The checkpoint holds q, k and v as one matrix, and the gate and up as another.
void FuseProjections(Attention& attention, FeedForward& feed) {
  const int64_t queries = attention.q.outputs;
  const int64_t keys = attention.k.outputs;
  const Projection qkv{attention.q.name, attention.q.inputs, queries + 2 * keys};
  attention.q = qkv.Part(0, queries);
  attention.k = qkv.Part(queries, keys);
  attention.v = qkv.Part(queries + keys, keys);
  const int64_t inner = feed.up.outputs;
  const Projection gate_up{feed.gate.name, feed.gate.inputs, 2 * inner};
  feed.gate = gate_up.Part(0, inner);
  feed.up = gate_up.Part(inner, inner);
}

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  // Either every layer slides or none does.
  config.Require("layer_types", Json());
  ModelSpec spec = DefineLlamaLike(config, checkpoint,
                                   {.vocab_size = 32064,
                                    .hidden_size = 3072,
                                    .intermediate_size = 8192,
                                    .max_positions = 4096,
                                    .epsilon = 1e-5,
                                    .rope = {.partial = true, .longrope_positions = 4096},
                                    .names = {.q = "qkv_proj", .gate = "mlp.gate_up_proj"}});
  for (Layer& layer : spec.decoder.layers) {
    Attention& attention = layer.mixer.As<Attention>();
    FuseProjections(attention, layer.feed_forward.As<FeedForward>());
    attention.window = ReadWindow(config, 0);
    if (attention.rope->kind == Rope::Kind::kLongRope)
      spec.recompute_length = attention.rope->original_positions;
  }
  return spec;
}

const ArchitectureRegistration kRegistration({
    .model_type = "phi3",
    .define = Define,
    .example_config = R"({"model_type": "phi3", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
        "num_key_value_heads": 2, "max_position_embeddings": 512, "partial_rotary_factor": 0.5,
        "original_max_position_embeddings": 24, "rope_scaling": {"type": "longrope",
            "short_factor": [1, 1.1, 1.3, 2], "long_factor": [1.5, 4, 9, 20]}})",
});

}  // namespace
}  // namespace npukit
