#ifndef NPUKIT_MODELS_FAMILIES_GEMMA3_GEMMA3_TEXT_H_
#define NPUKIT_MODELS_FAMILIES_GEMMA3_GEMMA3_TEXT_H_

#include "models/families/architecture.h"

namespace npukit {

ModelSpec DefineGemma3Text(const Settings& config, const Checkpoint& checkpoint);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_GEMMA3_GEMMA3_TEXT_H_
