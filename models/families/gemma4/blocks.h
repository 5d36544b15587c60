// The blocks that Gemma 4 alone has.
#ifndef NPUKIT_MODELS_FAMILIES_GEMMA4_BLOCKS_H_
#define NPUKIT_MODELS_FAMILIES_GEMMA4_BLOCKS_H_

#include <cstdint>
#include <string>

#include "models/blocks/experts.h"

namespace npukit {

// Gates a layer's share of an embedding that all layers draw from the token and its id.
struct LayerEmbedding {
  BlockTraits Traits() const { return {.label = "layer_embedding", .needs_ids = true}; }
  ValueId Build(StackContext& context, ValueId x) const;

  // The same in every layer. The table's rows and the projection's outputs hold all layers' shares.
  Table table;
  Projection from_embeddings;
  Norm norm;

  Projection gate, out;
  Activation activation = Activation::kNone;
};

// A dense feed-forward beside experts. Each has its own norms, and so has the router.
struct DenseBesideExperts {
  BlockTraits Traits() const { return {.label = "experts"}; }
  ValueId Build(StackContext& context, ValueId x) const;

  FeedForward dense;
  Experts experts;

  // Stands before the names of the norms, which are like `norm`.
  std::string root;
  Norm norm;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_GEMMA4_BLOCKS_H_
