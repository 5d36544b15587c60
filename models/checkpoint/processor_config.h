#ifndef NPUKIT_MODELS_CHECKPOINT_PROCESSOR_CONFIG_H_
#define NPUKIT_MODELS_CHECKPOINT_PROCESSOR_CONFIG_H_

#include <initializer_list>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "sdk/base/settings.h"

namespace npukit {

// The settings of a checkpoint's image or audio front end, found as transformers finds them: the
// first of `sections` in processor_config.json (version 5), else preprocessor_config.json.
absl::StatusOr<Settings> LoadProcessorConfig(const std::string& folder,
                                             std::initializer_list<std::string_view> sections);

// Rejects an `image_processor_type` that is none of `names`. A back end's suffix, such as Fast, may
// follow the name.
void RequireProcessorClass(const Settings& config, std::initializer_list<std::string_view> names);

}  // namespace npukit

#endif  // NPUKIT_MODELS_CHECKPOINT_PROCESSOR_CONFIG_H_
