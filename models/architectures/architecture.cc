#include "models/architectures/architecture.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace npukit {
namespace {

std::vector<Architecture>& Registry() {
  static auto* const registry = new std::vector<Architecture>();
  return *registry;
}

}  // namespace

ArchitectureRegistration::ArchitectureRegistration(const Architecture& architecture) {
  Registry().insert(
      std::ranges::upper_bound(Registry(), architecture.model_type, {}, &Architecture::model_type),
      architecture);
}

const std::vector<Architecture>& Architectures() { return Registry(); }

absl::StatusOr<const Architecture*> FindArchitecture(const Settings& config) {
  std::vector<std::string_view> known;
  for (const Architecture& architecture : Registry()) {
    if (config.json()["model_type"].as_string() == architecture.model_type) return &architecture;
    known.push_back(architecture.model_type);
  }
  config.Reject("model_type",
                absl::StrCat("the supported architectures are ", absl::StrJoin(known, ", ")));
  return config.status();
}

}  // namespace npukit
