#include "models/checkpoint/processor_config.h"

#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit {

absl::StatusOr<Settings> LoadProcessorConfig(const std::string& folder,
                                             std::initializer_list<std::string_view> sections) {
  NPUKIT_ASSIGN_OR_RETURN(const Settings processor,
                          Settings::LoadOptional(JoinPath(folder, "processor_config.json")));
  for (const std::string_view section : sections) {
    if (processor.Has(section)) return processor.Child(section);
  }
  const std::string path = JoinPath(folder, "preprocessor_config.json");
  if (IsFile(path)) return Settings::Load(path);
  return absl::NotFoundError(
      absl::StrCat(folder, " has no preprocessor_config.json, and no processor_config.json with `",
                   *sections.begin(), "`; save the model's processor there with save_pretrained"));
}

}  // namespace npukit
