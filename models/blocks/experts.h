#ifndef NPUKIT_MODELS_BLOCKS_EXPERTS_H_
#define NPUKIT_MODELS_BLOCKS_EXPERTS_H_

#include <optional>
#include <string>

#include "models/blocks/block.h"
#include "models/blocks/expert_projection.h"
#include "models/blocks/feed_forward.h"
#include "models/blocks/router.h"

namespace npukit {

// A mixture of experts: the weighted sum of the gated feed-forwards that a router chooses.
struct Experts {
  BlockTraits Traits() const { return {.label = "experts"}; }
  ValueId Build(StackContext& context, ValueId x) const { return Mix(context, x, x); }

  // As Build, but the router looks at `routed`.
  ValueId Mix(StackContext& context, ValueId x, ValueId routed) const;

  Router router;
  ExpertProjection gate, up, down;
  Activation activation = Activation::kSilu;

  // Multiplies the sum.
  double scale = 1;

  // Whether each fused tensor has biases, under its name and "_bias".
  bool bias = false;

  // If positive, as in gpt-oss: the gate is at most this, `up` lies within it, and 1 is added to
  // `up`.
  double limit = 0;

  // An expert that every token goes to, and a projection whose sigmoid weighs it, if it has a name.
  std::optional<FeedForward> shared;
  Projection shared_gate;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_EXPERTS_H_
