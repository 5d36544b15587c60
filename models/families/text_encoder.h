#ifndef NPUKIT_MODELS_FAMILIES_TEXT_ENCODER_H_
#define NPUKIT_MODELS_FAMILIES_TEXT_ENCODER_H_

#include <cstdint>

#include "models/blocks/network.h"
#include "models/blocks/stack.h"

namespace npukit {

// The `encode` graph of a model that reads token ids, padded to `length`.
void BuildTextEncoder(Network& net, const LayerStack& stack, int64_t length);

// The hidden states of an encoder-only model. The host gives each token its position, and
// its type if there is a table of `types`.
ValueId EncodeText(Network& net, const LayerStack& stack, const Table& types, const Shape& shape);

// Of each row of `states`, the token that the host picks: [rows, hidden].
ValueId PickPooledToken(Network& net, ValueId states);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_TEXT_ENCODER_H_
