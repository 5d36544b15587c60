#ifndef NPUKIT_MODELS_FAMILIES_IDEFICS3_PROCESSOR_H_
#define NPUKIT_MODELS_FAMILIES_IDEFICS3_PROCESSOR_H_

#include <memory>

#include "models/families/processor.h"

namespace npukit::idefics3 {

std::unique_ptr<ImageTextProcessor> MakeProcessor(const Settings& config);

}  // namespace npukit::idefics3

#endif  // NPUKIT_MODELS_FAMILIES_IDEFICS3_PROCESSOR_H_
