#ifndef NPUKIT_MODELS_BLOCKS_FEED_FORWARD_H_
#define NPUKIT_MODELS_BLOCKS_FEED_FORWARD_H_

#include "models/blocks/block.h"
#include "models/blocks/network.h"
#include "sdk/ir/ops.h"

namespace npukit {

// The dense feed-forward: down(f(gate(x)) * up(x)), or down(f(up(x))) without a gate.
struct FeedForward {
  BlockTraits Traits() const { return {.label = "mlp"}; }
  ValueId Build(StackContext& context, ValueId x) const;

  Projection gate, up, down;
  Activation activation = Activation::kNone;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_FEED_FORWARD_H_
