#include "models/architectures/text_encoder.h"

#include "models/layers/stack_builder.h"
#include "sdk/runtime/signature.h"

namespace npukit {

void BuildTextEncoder(Network& net, const LayerStack& stack, int64_t length) {
  StackBuilder builder(net, stack, {.tokens = length, .padded = true});
  net.AddOutput(signature::kHiddenStates,
                builder.Run(builder.LookUp(net.Indices(signature::kIds, {1, length}))));
}

}  // namespace npukit
