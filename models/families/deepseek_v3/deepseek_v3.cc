#include <cmath>

#include "absl/strings/str_cat.h"
#include "models/blocks/latent_attention.h"
#include "models/families/config_fields.h"
#include "models/families/expert_fields.h"
#include "models/families/llama/llama_like.h"

namespace npukit {

namespace {

// YaRN's gain for all of a head, and not only the part that rotates, squared.
double ScoreGain(const Settings& config, const Rope& rope) {
  const Settings legacy = config.Child("rope_scaling");
  const Settings parameters = legacy.json().size() > 0 ? legacy : config.Child("rope_parameters");
  if (rope.kind == Rope::Kind::kDefault || rope.factor <= 1) return 1;
  return std::pow(0.1 * parameters.Float("mscale_all_dim", 0) * std::log(rope.factor) + 1, 2);
}

// `usual` is the layer's attention as Llama would have it, with heads as wide as what rotates.
LatentAttention ReadAttention(const Settings& config, const std::string& module,
                              const Attention& usual) {
  const int64_t hidden = usual.q.inputs;
  const int64_t heads = usual.heads;
  const int64_t plain = config.Size("qk_nope_head_dim", 128);
  const int64_t value = config.Size("v_head_dim", 128);
  const int64_t latent = config.Size("kv_lora_rank", 512);
  const int64_t key = plain + usual.head_dim;
  const bool bias = config.Bool("attention_bias", false);
  LatentAttention attention{
      .q = {module + "q_proj", hidden, heads * key},
      .kv_down = {module + "kv_a_proj_with_mqa", hidden, latent + usual.head_dim, bias},
      .kv_norm = {.name = module + "kv_a_layernorm"},
      .kv_up = {module + "kv_b_proj", latent, heads * (plain + value)},
      .o = {module + "o_proj", heads * value, hidden, bias},
      .heads = heads,
      .scale = ScoreGain(config, *usual.rope) / std::sqrt(key),
      .rope = *usual.rope,
      .interleaved = config.Bool("rope_interleave", !config.json().contains("rope_interleave"))};
  if (config.Has("q_lora_rank") || !config.json().contains("q_lora_rank")) {
    const int64_t rank = config.Size("q_lora_rank", 1536);
    attention.q_down = {module + "q_a_proj", hidden, rank, bias};
    attention.q_norm.name = module + "q_a_layernorm";
    attention.q = {module + "q_b_proj", rank, heads * key};
  }
  return attention;
}

Experts ReadExperts(const Settings& config, const std::string& module, const FeedForward& dense) {
  constexpr int64_t kMaxGroups = 256;
  const ExpertCounts counts = ReadExpertCounts(config, {256, 8});
  const int64_t width = config.Size("moe_intermediate_size", 2048);
  Experts experts = MakeExperts(module, counts, dense, width);
  experts.scale = config.Float("routed_scaling_factor", 2.5);
  Router& router = experts.router;
  router.sigmoid = true;
  router.normalized = config.Bool("norm_topk_prob", !config.json().contains("norm_topk_prob"));
  router.choice_bias = module + "gate.e_score_correction_bias";
  router.groups = ReadDivisor(config, "n_group", 8, counts.experts);
  router.kept_groups = config.Size("topk_group", 4);
  const int64_t members = counts.experts / router.groups;
  if (router.groups > kMaxGroups || members < 2) {
    config.Reject("n_group",
                  absl::StrCat("there may be up to ", kMaxGroups, " groups, of 2 experts or more"));
  }
  if (router.kept_groups > router.groups || router.kept_groups * members < counts.choices) {
    config.Reject("topk_group", absl::StrCat("it must be at most ", router.groups, ", and leave ",
                                             counts.choices, " experts to choose"));
  }
  if (config.Int("n_shared_experts", 1) != 0) {
    experts.shared = MakeSharedExpert(module + "shared_experts.", dense,
                                      config.Size("n_shared_experts", 1) * width);
  }
  return experts;
}

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  config.Require("scoring_func", "sigmoid");
  config.Require("topk_method", "noaux_tc");
  config.Require("moe_layer_freq", 1);
  const int64_t rotating = config.Size("qk_rope_head_dim", 64);
  config.Require("head_dim", rotating);
  ModelSpec spec = DefineLlamaLike(config, checkpoint,
                                   {
                                       .vocab_size = 129280,
                                       .hidden_size = 7168,
                                       .intermediate_size = 18432,
                                       .layers = 61,
                                       .heads = 128,
                                       .head_dim = rotating,
                                       .max_positions = 4096,
                                   });
  const int64_t dense_layers = config.Int("first_k_dense_replace", 3);
  for (int64_t i = 0; i < std::ssize(spec.decoder.layers); ++i) {
    Layer& layer = spec.decoder.layers[i];
    const std::string root = RootOf(layer);
    layer.mixer = ReadAttention(config, root + "self_attn.", layer.mixer.As<Attention>());
    if (i >= dense_layers)
      layer.feed_forward = ReadExperts(config, root + "mlp.", layer.feed_forward.As<FeedForward>());
  }
  return spec;
}

const ArchitectureRegistration kRegistration({
    .model_type = "deepseek_v3",
    .define = Define,
    .example_config = R"({"model_type": "deepseek_v3", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 3, "first_k_dense_replace": 1,
        "num_attention_heads": 4, "max_position_embeddings": 512, "q_lora_rank": 32,
        "kv_lora_rank": 32, "qk_nope_head_dim": 16, "qk_rope_head_dim": 8, "v_head_dim": 24,
        "n_routed_experts": 16, "num_experts_per_tok": 3, "n_group": 4, "topk_group": 2,
        "moe_intermediate_size": 32, "routed_scaling_factor": 1.5})",
});

}  // namespace

}  // namespace npukit
