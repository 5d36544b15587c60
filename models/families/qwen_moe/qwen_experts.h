#ifndef NPUKIT_MODELS_FAMILIES_QWEN_MOE_QWEN_EXPERTS_H_
#define NPUKIT_MODELS_FAMILIES_QWEN_MOE_QWEN_EXPERTS_H_

#include <cstdint>

#include "models/families/architecture.h"
#include "models/families/expert_fields.h"

namespace npukit {

// transformers' defaults for absent keys.
struct QwenExperts {
  ExpertCounts counts;
  int64_t width = 0;

  // 0 in a family that has no shared expert.
  int64_t shared_width = 0;
  bool normalized = false;
};

// Puts experts in place of the dense feed-forward of each layer that the config gives them.
void ReadQwenExperts(const Settings& config, const QwenExperts& defaults, ModelSpec& spec);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_QWEN_MOE_QWEN_EXPERTS_H_
