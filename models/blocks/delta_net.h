#ifndef NPUKIT_MODELS_BLOCKS_DELTA_NET_H_
#define NPUKIT_MODELS_BLOCKS_DELTA_NET_H_

#include <cstdint>
#include <string>

#include "models/blocks/block.h"
#include "models/blocks/network.h"
#include "sdk/ir/ops.h"

namespace npukit {

// Gated DeltaNet: a short causal convolution, and then a recurrence with a matrix for each head.
struct DeltaNet {
  int64_t channels() const { return 2 * key_heads * key_dim + value_heads * value_dim; }

  BlockTraits Traits() const;
  ValueId Build(StackContext& context, ValueId x) const;

  // Stands before the names of its modules and tensors.
  std::string root;

  // Qwen3-Next has two input projections, whose outputs are ordered by key head. Qwen3.5 has four.
  bool packed_by_head = false;

  int64_t hidden = 0;
  int64_t key_heads = 0;
  int64_t value_heads = 0;
  int64_t key_dim = 0;
  int64_t value_dim = 0;

  // Of the convolution. It has at least 2 taps.
  int64_t taps = 4;
  Activation activation = Activation::kSilu;

  // Of the norm of each head's result.
  double epsilon = 1e-6;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_DELTA_NET_H_
