#ifndef NPUKIT_MODELS_FAMILIES_LLAMA_LLAMA_LIKE_H_
#define NPUKIT_MODELS_FAMILIES_LLAMA_LLAMA_LIKE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "models/blocks/rope.h"
#include "models/families/architecture.h"

namespace npukit {

// How an architecture departs from Llama. The numbers are transformers' defaults for absent keys.
struct LlamaLike {
  // What a norm of the queries and of the keys spans.
  enum class QkNorm : uint8_t { kNone, kEachHead, kAllHeads };

  // Where each block has its norms.
  enum class Norms : uint8_t { kBefore, kAfter, kBeforeAndAfter };

  struct Keys {
    std::string_view layers = "num_hidden_layers";
    std::string_view epsilon = "rms_norm_eps";
    std::string_view activation = "hidden_act";
  };

  struct Names {
    std::string_view root = "model.";
    std::string_view tokens = "embed_tokens";
    std::string_view layers = "layers.";
    std::string_view attention_norm = "input_layernorm";
    std::string_view attention = "self_attn.";
    std::string_view q = "q_proj";
    std::string_view o = "o_proj";
    std::string_view mlp_norm = "post_attention_layernorm";
    std::string_view gate = "mlp.gate_proj";
    std::string_view up = "mlp.up_proj";
    std::string_view down = "mlp.down_proj";
    std::string_view final_norm = "norm";
  };

  int64_t vocab_size = 32000;
  int64_t hidden_size = 4096;
  int64_t intermediate_size = 11008;
  int64_t layers = 32;
  int64_t heads = 32;
  int64_t kv_heads = 0;  // 0: as many as `heads`.
  int64_t head_dim = 0;  // 0: hidden_size / heads.
  int64_t max_positions = 2048;
  double epsilon = 1e-6;

  // Its head_dim and max_positions come from the config.
  RopeDefaults rope;
  std::string_view activation = "silu";
  bool tied = false;

  bool qkv_bias = false;
  bool o_bias = false;
  bool mlp_bias = false;
  QkNorm qk_norm = QkNorm::kNone;
  Norms norms = Norms::kBefore;

  // Gemma's: gains stored less one, and embeddings scaled by sqrt(hidden_size).
  bool gemma_scaling = false;

  // The first of those alone.
  bool gains_less_one = false;

  // Whether `use_bidirectional_attention` may be "vision", which changes nothing for text.
  bool has_bidirectional_images = false;

  Keys keys;
  Names names;
};

ModelSpec DefineLlamaLike(const Settings& config, const Checkpoint& checkpoint,
                          const LlamaLike& variant);

// What stands before the names of a layer's modules, such as "model.layers.3.". The layer has a
// norm before its mixer.
std::string RootOf(const Layer& layer);

// `sliding_window`, for configs in which null means that there is none.
int64_t ReadWindow(const Settings& config, int64_t fallback);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_LLAMA_LLAMA_LIKE_H_
