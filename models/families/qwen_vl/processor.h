#ifndef NPUKIT_MODELS_FAMILIES_QWEN_VL_PROCESSOR_H_
#define NPUKIT_MODELS_FAMILIES_QWEN_VL_PROCESSOR_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "models/families/processor.h"
#include "models/families/qwen_vl/patch_layout.h"

namespace npukit::qwen_vl {

std::unique_ptr<ImageTextProcessor> MakeProcessor(const Settings& config, Version version);

// The size in tokens of an image of the option `image_size`, with each side rounded up.
absl::StatusOr<ImageSize> GridOfOption(const PatchLayout& layout,
                                       const std::vector<int64_t>& image_size);

}  // namespace npukit::qwen_vl

#endif  // NPUKIT_MODELS_FAMILIES_QWEN_VL_PROCESSOR_H_
