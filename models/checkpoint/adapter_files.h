// Reads the folder that PEFT saves a LoRA adapter in.
#ifndef NPUKIT_MODELS_CHECKPOINT_ADAPTER_FILES_H_
#define NPUKIT_MODELS_CHECKPOINT_ADAPTER_FILES_H_

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "models/checkpoint/module_change.h"

namespace npukit {

inline constexpr std::string_view kAdapterConfigFile = "adapter_config.json";
inline constexpr std::string_view kAdapterWeightsFile = "adapter_model.safetensors";

// A module's name without the wrappers that differ between classes and library versions.
std::string CanonicalModule(std::string_view name);

// By canonical name.
using ModuleChanges = std::map<std::string, ModuleChange>;

// A setting that is unknown or not implemented is an error, unless it is empty or off.
absl::StatusOr<ModuleChanges> ReadAdapter(const std::string& folder);

}  // namespace npukit

#endif  // NPUKIT_MODELS_CHECKPOINT_ADAPTER_FILES_H_
