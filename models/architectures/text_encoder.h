#ifndef NPUKIT_MODELS_ARCHITECTURES_TEXT_ENCODER_H_
#define NPUKIT_MODELS_ARCHITECTURES_TEXT_ENCODER_H_

#include <cstdint>

#include "models/layers/network.h"
#include "models/layers/spec.h"

namespace npukit {

// The `encode` graph of a model that reads token ids, padded to `length`.
void BuildTextEncoder(Network& net, const LayerStack& stack, int64_t length);

}  // namespace npukit

#endif  // NPUKIT_MODELS_ARCHITECTURES_TEXT_ENCODER_H_
