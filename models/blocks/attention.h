// The mixers of a transformer: self-attention, and attention to an encoder.
#ifndef NPUKIT_MODELS_BLOCKS_ATTENTION_H_
#define NPUKIT_MODELS_BLOCKS_ATTENTION_H_

#include <cstdint>
#include <optional>

#include "models/blocks/block.h"
#include "models/blocks/network.h"
#include "models/blocks/rope.h"

namespace npukit {

// Multi-head or grouped-query self-attention. In a decoder it caches its keys and values.
struct Attention {
  // The width of a head's values, which may differ from that of its queries and keys.
  int64_t value_dim() const { return v.outputs / kv_heads; }

  BlockTraits Traits() const;
  ValueId Build(StackContext& context, ValueId x) const;

  Projection q, k, v, o;
  int64_t heads = 0;
  int64_t kv_heads = 0;

  // The width of a head's queries and keys.
  int64_t head_dim = 0;

  // The scores are multiplied by `scale`, then squashed to within `softcap` unless that is 0.
  double scale = 1;
  double softcap = 0;

  // Applied before RoPE: to each head alone or, with `norms_span_heads`, to the whole projection.
  Norm q_norm, k_norm;
  bool norms_span_heads = false;
  std::optional<Rope> rope;

  // How many tokens a query of a decoder sees, its own included; 0 for all before it.
  int64_t window = 0;

  // Applied to each head. If `v` has no name, the values are the projection `k` before its norm.
  Norm v_norm;

  // A tensor with a score for each head that joins the softmax and has no value, by its full name.
  std::string sinks;

  // Whether `q` gives a gate after each head's query, whose sigmoid multiplies the head's result.
  bool gated = false;

  // If set, it attends to the cache of that earlier layer, and has no `k` and `v` of its own.
  std::optional<int64_t> cache_layer;
};

// Attention from a decoder's tokens to the output of its encoder.
struct CrossAttention {
  BlockTraits Traits() const;
  ValueId Build(StackContext& context, ValueId x) const;

  // Projects the encoder's output [1,length,hidden] into the cache that Build reads.
  void WriteCache(StackContext& context, ValueId encoded) const;

  // Its norms, RoPE and window do not apply.
  Attention attention;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_ATTENTION_H_
