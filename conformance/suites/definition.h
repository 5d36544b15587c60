// What a suite version is made of. A released version keeps it in the files of its folder, such as
// v1/. The open version takes it from the catalogue in conformance/cases as that stands today.
#ifndef NPUKIT_CONFORMANCE_SUITES_DEFINITION_H_
#define NPUKIT_CONFORMANCE_SUITES_DEFINITION_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace npukit::conformance {

struct SuiteDefinition {
  // cases.txt: a line for each case, in the order of a run. It has the name, and after a space the
  // optional feature that the case needs, if any.
  std::string cases;

  // features.txt: a line for each optional feature.
  std::string features;

  // models.json: {"configs": {NAME: CONFIG}, "recipes": {CASE: RECIPE}}, as MakeModelCase takes
  // them. A case without a recipe is the catalogue's case of that name.
  std::string models;
};

// Nothing if `version` has no folder.
std::optional<SuiteDefinition> FrozenDefinition(int64_t version);

// Every case of the catalogue, every registered architecture and every optional feature.
absl::StatusOr<SuiteDefinition> OpenDefinition();

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_SUITES_DEFINITION_H_
