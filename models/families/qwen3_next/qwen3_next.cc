// Qwen3-Next and Qwen3.5, in which most layers have a gated DeltaNet in place of attention.
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "models/blocks/delta_net.h"
#include "models/families/config_fields.h"
#include "models/families/llama/llama_like.h"
#include "models/families/qwen_moe/qwen_experts.h"

namespace npukit {

namespace {

// For each layer, whether it has attention and not a recurrence.
std::vector<bool> ReadLayerTypes(const Settings& config, size_t layers) {
  const std::vector<std::string> types = config.Strings("layer_types");
  if (config.Has("layer_types") && types.size() != layers) {
    config.Reject("layer_types",
                  absl::StrCat("it must have an entry for each of the ", layers, " layers"));
  }
  const int64_t interval = config.Size("full_attention_interval", 4);
  std::vector<bool> attends(layers);
  for (size_t i = 0; i < layers; ++i) {
    attends[i] = i < types.size() ? types[i] == "full_attention" : (i + 1) % interval == 0;
    if (i < types.size() && !attends[i] && types[i] != "linear_attention")
      config.Reject("layer_types", "only full_attention and linear_attention are implemented");
  }
  return attends;
}

DeltaNet ReadDeltaNet(const Settings& config, const Layer& layer, int64_t hidden) {
  // Their products must stay far from overflow.
  constexpr int64_t kLargest = 1 << 14;
  const auto size = [&](const char* key, int64_t fallback, int64_t least = 1) {
    const int64_t value = config.Size(key, fallback);
    if (value >= least && value <= kLargest) return value;
    config.Reject(key, absl::StrCat("it must be from ", least, " to ", kLargest));
    return fallback;
  };
  const int64_t value_heads = size("linear_num_value_heads", 32);
  return {.root = RootOf(layer) + "linear_attn.",
          .hidden = hidden,
          .key_heads = ReadDivisor(config, "linear_num_key_heads", 16, value_heads),
          .value_heads = value_heads,
          .key_dim = size("linear_key_head_dim", 128),
          .value_dim = size("linear_value_head_dim", 128),
          .taps = size("linear_conv_kernel_dim", 4, 2),
          .activation = layer.feed_forward.As<FeedForward>().activation,
          .epsilon = layer.mixer_norms.before.epsilon};
}

// Qwen3-Next alone has positions of one axis, and packs the recurrence's projections by head.
ModelSpec DefineHybrid(const Settings& config, const Checkpoint& checkpoint, LlamaLike variant) {
  config.Require("attn_output_gate", true);
  variant.heads = 16;
  variant.head_dim = 256;
  variant.max_positions = 32768;
  variant.rope.partial = true;
  variant.rope.share = 0.25;
  variant.qkv_bias = variant.o_bias = config.Bool("attention_bias", false);
  variant.qk_norm = LlamaLike::QkNorm::kEachHead;
  variant.gains_less_one = true;
  ModelSpec spec = DefineLlamaLike(config, checkpoint, variant);
  const std::vector<bool> attends = ReadLayerTypes(config, spec.decoder.layers.size());
  for (size_t i = 0; i < attends.size(); ++i) {
    Layer& layer = spec.decoder.layers[i];
    if (attends[i]) {
      Attention& attention = layer.mixer.As<Attention>();
      attention.gated = true;
      attention.q.outputs *= 2;
      continue;
    }
    DeltaNet recurrence = ReadDeltaNet(config, layer, spec.decoder.hidden);
    recurrence.packed_by_head = variant.rope.sections.empty();
    layer.mixer = recurrence;
  }
  return spec;
}

ModelSpec DefineNext(const Settings& config, const Checkpoint& checkpoint) {
  ModelSpec spec = DefineHybrid(config, checkpoint,
                                {.vocab_size = 151936,
                                 .hidden_size = 2048,
                                 .intermediate_size = 5632,
                                 .layers = 48,
                                 .kv_heads = 2});
  ReadQwenExperts(config, {{512, 10}, 512, 512, /*normalized=*/true}, spec);
  return spec;
}

LlamaLike Qwen35Variant() {
  return {.vocab_size = 248320,
          .intermediate_size = 12288,
          .kv_heads = 4,
          .rope = {.sections = {11, 11, 10}, .interleaved = true},
          .names = {.root = "model.language_model."}};
}

ModelSpec DefineQwen35(const Settings& config, const Checkpoint& checkpoint) {
  return DefineHybrid(config, checkpoint, Qwen35Variant());
}

ModelSpec DefineQwen35Moe(const Settings& config, const Checkpoint& checkpoint) {
  // transformers has no such settings in this family.
  config.Require("norm_topk_prob", true);
  config.Require("decoder_sparse_step", 1);
  config.Require("mlp_only_layers", Json::Array());
  LlamaLike variant = Qwen35Variant();
  variant.hidden_size = 2048;
  variant.layers = 40;
  variant.kv_heads = 2;
  ModelSpec spec = DefineHybrid(config, checkpoint, variant);
  ReadQwenExperts(config, {{256, 8}, 512, 512, /*normalized=*/true}, spec);
  return spec;
}

const ArchitectureRegistration kNext({
    .model_type = "qwen3_next",
    .define = DefineNext,
    .example_config = R"({"model_type": "qwen3_next", "vocab_size": 320, "hidden_size": 64,
        "num_hidden_layers": 2, "full_attention_interval": 2, "num_attention_heads": 4,
        "head_dim": 16, "max_position_embeddings": 512, "linear_num_key_heads": 2,
        "linear_num_value_heads": 4, "linear_key_head_dim": 16, "linear_value_head_dim": 24,
        "num_experts": 8, "num_experts_per_tok": 3, "moe_intermediate_size": 32,
        "shared_expert_intermediate_size": 32})",
});

const ArchitectureRegistration kQwen35Text({
    .model_type = "qwen3_5_text",
    .define = DefineQwen35,
    .example_config = R"({"model_type": "qwen3_5_text", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 3, "full_attention_interval": 2,
        "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 32,
        "max_position_embeddings": 512, "linear_num_key_heads": 2, "linear_num_value_heads": 2,
        "linear_key_head_dim": 32, "linear_value_head_dim": 16})",
});

const ArchitectureRegistration kQwen35({
    .model_type = "qwen3_5",
    .define = DefineTextPart<DefineQwen35>,
    .example_config = R"({"model_type": "qwen3_5", "text_config": {"vocab_size": 320,
        "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2,
        "layer_types": ["full_attention", "linear_attention"], "num_attention_heads": 4,
        "head_dim": 16, "max_position_embeddings": 512, "linear_num_key_heads": 1,
        "linear_num_value_heads": 3, "linear_key_head_dim": 16, "linear_value_head_dim": 16,
        "linear_conv_kernel_dim": 2}})",
});

const ArchitectureRegistration kQwen35MoeText({
    .model_type = "qwen3_5_moe_text",
    .define = DefineQwen35Moe,
    .example_config = R"({"model_type": "qwen3_5_moe_text", "vocab_size": 320, "hidden_size": 64,
        "num_hidden_layers": 2, "full_attention_interval": 2, "num_attention_heads": 4,
        "head_dim": 16, "max_position_embeddings": 512, "linear_num_key_heads": 2,
        "linear_num_value_heads": 4, "linear_key_head_dim": 16, "linear_value_head_dim": 16,
        "num_experts": 5, "num_experts_per_tok": 2, "moe_intermediate_size": 32,
        "shared_expert_intermediate_size": 32})",
});

const ArchitectureRegistration kQwen35Moe({
    .model_type = "qwen3_5_moe",
    .define = DefineTextPart<DefineQwen35Moe>,
    .example_config = R"({"model_type": "qwen3_5_moe", "text_config": {"vocab_size": 320,
        "hidden_size": 64, "num_hidden_layers": 2, "full_attention_interval": 2,
        "num_attention_heads": 2, "head_dim": 16, "max_position_embeddings": 512,
        "linear_num_key_heads": 2, "linear_num_value_heads": 2, "linear_key_head_dim": 16,
        "linear_value_head_dim": 16, "num_experts": 3, "num_experts_per_tok": 1,
        "moe_intermediate_size": 32, "shared_expert_intermediate_size": 32}})",
});

}  // namespace

}  // namespace npukit
