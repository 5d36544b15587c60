#include "conformance/suites/definition.h"

#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "conformance/cases/catalogue.h"
#include "conformance/cases/model_recipes.h"
#include "sdk/base/json.h"
#include "sdk/base/status.h"
#include "sdk/device/optional_features.h"

namespace npukit::conformance {
namespace {

struct FrozenFiles {
  int64_t version;
  std::string_view cases;
  std::string_view features;
  std::string_view models;
};

constexpr FrozenFiles kFrozen[] = {
#include "conformance/suites/frozen.inc"
};

// The members of an object, one to a line.
std::string MemberLines(const Json& object) {
  return absl::StrJoin(object.keys(), ",\n", [&](std::string* out, const std::string& key) {
    absl::StrAppend(out, "    ", Json(key).Dump(), ": ", object[key].Dump());
  });
}

}  // namespace

std::optional<SuiteDefinition> FrozenDefinition(int64_t version) {
  for (const FrozenFiles& files : kFrozen) {
    if (files.version != version) continue;
    return SuiteDefinition{std::string(files.cases), std::string(files.features),
                           std::string(files.models)};
  }
  return std::nullopt;
}

absl::StatusOr<SuiteDefinition> OpenDefinition() {
  NPUKIT_ASSIGN_OR_RETURN(const ModelRecipes models, RecipesOfArchitectures());
  SuiteDefinition definition{.features = absl::StrJoin(OptionalFeatures(), "\n") + "\n"};
  const auto list = [&](const auto& cases) {
    for (const auto& each : cases) {
      absl::StrAppend(&definition.cases, each.name, each.feature.empty() ? "" : " ", each.feature,
                      "\n");
    }
  };
  list(CasesBeforeModels());
  list(models.cases);
  list(CasesAfterModels());

  Json recipes;
  for (const NamedRecipe& each : models.cases) recipes.Set(each.name, each.recipe);
  definition.models =
      absl::StrCat("{\n  \"configs\": {\n", MemberLines(models.configs),
                   "\n  },\n  \"recipes\": {\n", MemberLines(recipes), "\n  }\n}\n");
  return definition;
}

}  // namespace npukit::conformance
