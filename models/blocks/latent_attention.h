#ifndef NPUKIT_MODELS_BLOCKS_LATENT_ATTENTION_H_
#define NPUKIT_MODELS_BLOCKS_LATENT_ATTENTION_H_

#include <cstdint>

#include "models/blocks/block.h"
#include "models/blocks/network.h"
#include "models/blocks/rope.h"

namespace npukit {

// Multi-head latent attention, as in DeepSeek-V3. The cache holds one latent and one rotated key
// for each token, which all heads share. The expansion of the latent into keys and values is
// absorbed: it is applied to each head's query, and to its result.
struct LatentAttention {
  BlockTraits Traits() const;
  ValueId Build(StackContext& context, ValueId x) const;

  // The queries are q(q_norm(q_down(x))), or q(x) if `q_down` has no name.
  Projection q_down, q;
  Norm q_norm;

  // Gives the latent, and after it the part of the key that rotates.
  Projection kv_down;
  Norm kv_norm;

  // From the latent to each head's unrotated key, and then its value.
  Projection kv_up;
  Projection o;

  int64_t heads = 0;
  double scale = 1;
  Rope rope;

  // Whether the two elements of a rotating pair stand side by side.
  bool interleaved = true;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_LATENT_ATTENTION_H_
