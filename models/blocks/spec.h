// A transformer as plain data. An architecture fills these in from config.json, and the shared
// layers build graphs from them. Names are those of the checkpoint's modules, without ".weight".
#ifndef NPUKIT_MODELS_BLOCKS_SPEC_H_
#define NPUKIT_MODELS_BLOCKS_SPEC_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/blocks/rope.h"
#include "sdk/ir/ops.h"

namespace npukit {

struct Projection {
  // One of several equal projections that the module holds side by side.
  Projection Part(int64_t index, int64_t count) const {
    Projection one = *this;
    one.part = index;
    one.parts = count;
    return one;
  }

  // Empty if there is no such projection.
  std::string name;
  int64_t inputs = 0;
  int64_t outputs = 0;
  bool bias = false;

  // Stored as [inputs, outputs], as GPT-2's are.
  bool transposed = false;
  int64_t part = 0;
  int64_t parts = 1;

  // The module whose matrix this one uses, if not its own.
  std::string tied_to;
};

struct Norm {
  enum class Kind : uint8_t { kRms, kLayer };

  Norm Named(std::string module) const {
    return {kind, epsilon, gain_offset, bias, std::move(module)};
  }

  Kind kind = Kind::kRms;
  double epsilon = 1e-6;

  // Added to the stored gain.
  double gain_offset = 0;
  bool bias = false;

  // Empty if there is no such norm.
  std::string name;
};

// x = after_sum(x + after(sublayer(before(x))))
struct SublayerNorms {
  Norm before;
  Norm after;
  Norm after_sum;
};

struct Attention {
  Projection q, k, v, o;
  int64_t heads = 0;
  int64_t kv_heads = 0;
  int64_t head_dim = 0;
  double scale = 1;
  double softcap = 0;

  // Over each head, before RoPE.
  Norm q_norm, k_norm;
  std::optional<Rope> rope;
  bool sliding = false;
};

// down(f(gate(x)) * up(x)), or down(f(up(x))) without a gate.
struct FeedForward {
  Projection gate, up, down;
  Activation activation = Activation::kNone;
};

struct Layer {
  Attention attention;
  std::optional<Attention> cross_attention;
  FeedForward feed_forward;
  SublayerNorms attention_norms, cross_attention_norms, feed_forward_norms;
};

struct Table {
  // Empty if there is no such table.
  std::string name;
  int64_t rows = 0;

  // Rows before the first that is used.
  int64_t skipped = 0;
  double scale = 1;
};

// T5's bias by distance, which all layers share.
struct RelativeBias {
  Table table;
  int64_t max_distance = 0;
};

struct LayerStack {
  int64_t hidden = 0;
  Table tokens;
  Table positions;
  RelativeBias relative_bias;
  Norm embedding_norm;
  std::vector<Layer> layers;
  Norm final_norm;

  // The residual stream and the feed-forward pass the range of fp16, and then stay in fp32.
  bool overflows_fp16 = false;
};

struct Head {
  std::string name;

  // Whether it uses the token table.
  bool tied = false;

  // A tensor [1, vocab], by its full name. Empty if there is none.
  std::string bias;

  // Applied to the hidden states.
  double scale = 1;
  double softcap = 0;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_SPEC_H_
