#include "models/families/text_encoder.h"

#include "models/blocks/stack_builder.h"
#include "models/families/encoder_only.h"
#include "sdk/runtime/signature.h"

namespace npukit {

void BuildTextEncoder(Network& net, const LayerStack& stack, int64_t length) {
  StackBuilder builder(net, stack, {.tokens = length, .padded = true});
  net.AddOutput(signature::kHiddenStates,
                builder.Run(builder.LookUp(net.Indices(signature::kIds, {1, length}))));
}

ValueId EncodeText(Network& net, const LayerStack& stack, const Table& types, const Shape& shape) {
  StackBuilder builder(
      net, stack, {.rows = shape[0], .tokens = shape[1], .padded = true, .takes_positions = true});
  ValueId x = builder.LookUp(net.Indices(signature::kIds, shape));
  if (types.rows > 0) {
    x = net.Sum(x, net.Add(Op::kGather, {net.Rows(types, stack.hidden),
                                         net.Indices(signature::kTokenTypes, shape)}));
  }
  return builder.Run(x);
}

ValueId PickPooledToken(Network& net, ValueId states) {
  const TensorType type = net.type(states);
  net.SetLabel("pooler");
  return net.Add(Op::kGather, {net.Reshape(states, {type.dim(0) * type.dim(1), type.dim(2)}),
                               net.Indices(signature::kPooledIndex, {type.dim(0)})});
}

}  // namespace npukit
