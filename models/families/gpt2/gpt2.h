#ifndef NPUKIT_MODELS_FAMILIES_GPT2_GPT2_H_
#define NPUKIT_MODELS_FAMILIES_GPT2_GPT2_H_

#include "models/families/architecture.h"

namespace npukit {

ModelSpec DefineGpt2(const Settings& config, const Checkpoint& checkpoint);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_GPT2_GPT2_H_
