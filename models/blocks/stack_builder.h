#ifndef NPUKIT_MODELS_BLOCKS_STACK_BUILDER_H_
#define NPUKIT_MODELS_BLOCKS_STACK_BUILDER_H_

#include <cstdint>
#include <span>
#include <utility>

#include "models/blocks/network.h"
#include "models/blocks/stack.h"
#include "models/blocks/stack_context.h"

namespace npukit {

// Builds the layers of a stack, for an encoder or for a step of a decoder. It adds the norms and
// the residual connections, and leaves what lies between them to each block.
class StackBuilder {
 public:
  StackBuilder(Network& net, const LayerStack& stack, StackOptions options)
      : net_(net), stack_(stack), context_(net, stack, std::move(options)) {}

  StackContext& context() { return context_; }

  // The embeddings of token ids.
  ValueId LookUp(ValueId ids);

  // Scales the embeddings, adds those of the positions, and applies the embedding norm.
  ValueId Begin(ValueId embeddings);
  ValueId RunLayer(ValueId x, int64_t index);

  // Begin, every layer, and the final norm. Each of `additions` joins the result of one of the
  // first layers.
  ValueId Run(ValueId embeddings, std::span<const ValueId> additions = {});

 private:
  ValueId RunBlock(ValueId x, const Block& block, const SublayerNorms& norms);

  Network& net_;
  const LayerStack& stack_;
  StackContext context_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_STACK_BUILDER_H_
