#ifndef NPUKIT_MODELS_FAMILIES_LANGUAGE_MODEL_H_
#define NPUKIT_MODELS_FAMILIES_LANGUAGE_MODEL_H_

#include "models/families/architecture.h"

namespace npukit {

// The decoder of an image-text model whose `text_config` may name any decoder-only architecture.
// It is Llama if it names none.
ModelSpec DefineLanguageModel(const Settings& config, const Checkpoint& checkpoint);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_LANGUAGE_MODEL_H_
