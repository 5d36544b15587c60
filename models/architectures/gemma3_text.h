#ifndef NPUKIT_MODELS_ARCHITECTURES_GEMMA3_TEXT_H_
#define NPUKIT_MODELS_ARCHITECTURES_GEMMA3_TEXT_H_

#include "models/architectures/architecture.h"

namespace npukit {

ModelSpec DefineGemma3Text(const Settings& config, const Checkpoint& checkpoint);

}  // namespace npukit

#endif  // NPUKIT_MODELS_ARCHITECTURES_GEMMA3_TEXT_H_
