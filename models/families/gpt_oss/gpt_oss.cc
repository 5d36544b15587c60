#include "models/families/config_fields.h"
#include "models/families/expert_fields.h"
#include "models/families/llama/llama_like.h"

namespace npukit {

namespace {

// transformers has this limit, and the gate's factor of 1.702, whatever the config says.
constexpr double kLimit = 7;

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  if (config.Float("swiglu_limit", kLimit) != kLimit)
    config.Reject("swiglu_limit", "only 7 is implemented");
  const bool bias = config.Bool("attention_bias", true);
  ModelSpec spec = DefineLlamaLike(
      config, checkpoint,
      {.vocab_size = 201088,
       .hidden_size = 2880,
       .intermediate_size = 2880,
       .layers = 36,
       .heads = 64,
       .kv_heads = 8,
       .head_dim = 64,
       .max_positions = 131072,
       .epsilon = 1e-5,
       .rope = {.theta = 150000,
                .partial = false,
                .parameters = R"({"rope_type": "yarn", "factor": 32, "truncate": false,
                                  "original_max_position_embeddings": 4096})"},
       .qkv_bias = bias,
       .o_bias = bias});
  ReadSlidingLayers(
      config, ReadWindow(config, 128), [](int64_t layer) { return layer % 2 == 0; }, spec);
  const ExpertCounts counts = ReadExpertCounts(config, {128, 4});
  for (Layer& layer : spec.decoder.layers) {
    const std::string root = RootOf(layer);
    layer.mixer.As<Attention>().sinks = root + "self_attn.sinks";
    const FeedForward& dense = layer.feed_forward.As<FeedForward>();
    Experts experts = MakeExperts(root + "mlp.", counts, dense, dense.up.outputs);
    experts.router.scores = {root + "mlp.router", spec.decoder.hidden, counts.experts, true};
    for (ExpertProjection* projection : {&experts.gate, &experts.up, &experts.down}) {
      projection->prefix.clear();
      projection->interleaved = true;
    }
    experts.activation = Activation::kQuickGelu;
    experts.bias = true;
    experts.limit = kLimit;
    layer.feed_forward = experts;
  }
  // It is published for bf16 alone, so nothing keeps its activations within fp16's range.
  spec.decoder.overflows_fp16 = true;
  return spec;
}

const ArchitectureRegistration kRegistration({
    .model_type = "gpt_oss",
    .define = Define,
    .example_config = R"({"model_type": "gpt_oss", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4,
        "num_key_value_heads": 2, "head_dim": 16, "sliding_window": 12, "num_local_experts": 8,
        "num_experts_per_tok": 3, "max_position_embeddings": 512})",
});

}  // namespace

}  // namespace npukit
