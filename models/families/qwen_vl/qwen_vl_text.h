// The language models of Qwen2-VL and Qwen3-VL, whose positions have the axes time, height and
// width. That of Qwen2.5-VL is Qwen2-VL's.
#ifndef NPUKIT_MODELS_FAMILIES_QWEN_VL_QWEN_VL_TEXT_H_
#define NPUKIT_MODELS_FAMILIES_QWEN_VL_QWEN_VL_TEXT_H_

#include "models/families/architecture.h"

namespace npukit {

ModelSpec DefineQwen2VlText(const Settings& config, const Checkpoint& checkpoint);
ModelSpec DefineQwen3VlText(const Settings& config, const Checkpoint& checkpoint);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_QWEN_VL_QWEN_VL_TEXT_H_
