#include "models/checkpoint/processor_config.h"

#include <algorithm>

#include "absl/strings/str_join.h"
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

void RequireProcessorClass(const Settings& config, std::initializer_list<std::string_view> names) {
  constexpr std::string_view kKey = "image_processor_type";
  if (!config.Has(kKey)) return;
  const std::string found = config.String(kKey);
  if (std::ranges::any_of(names, [&](std::string_view name) { return found.starts_with(name); }))
    return;
  config.Reject(kKey, absl::StrCat("for this model it must be ", absl::StrJoin(names, " or ")));
}

}  // namespace npukit
