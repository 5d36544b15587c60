#ifndef NPUKIT_MODELS_BLOCKS_ROUTER_H_
#define NPUKIT_MODELS_BLOCKS_ROUTER_H_

#include <cstdint>
#include <string>

#include "models/blocks/network.h"

namespace npukit {

// Chooses the experts of each token, and how much each counts. It computes in fp32.
struct Router {
  struct Choice {
    ValueId experts;  // i32[tokens,choices]
    ValueId weights;  // [tokens,choices]
  };

  // `x` is [rows,tokens,hidden]. A choice has one axis for the tokens of all rows.
  Choice Build(Network& net, ValueId x) const;

  // It has an output for each expert.
  Projection scores;
  int64_t choices = 1;

  // Whether a weight is the sigmoid of a score, and not its share of a softmax over all experts.
  bool sigmoid = false;

  // Whether the chosen weights are made to add up to 1.
  bool normalized = true;

  // Tensors with a number for each expert, by their full names; empty if there is none. The first
  // is added to the sigmoids, only to choose. The second multiplies the weights.
  std::string choice_bias;
  std::string expert_scales;

  // With sigmoids, the experts stand in `groups` groups, and a token chooses only in the
  // `kept_groups` whose two best add up to most.
  int64_t groups = 1;
  int64_t kept_groups = 1;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_ROUTER_H_
