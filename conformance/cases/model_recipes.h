// The recipes that the registered architectures give today. Only the open suite reads them.
#ifndef NPUKIT_CONFORMANCE_CASES_MODEL_RECIPES_H_
#define NPUKIT_CONFORMANCE_CASES_MODEL_RECIPES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/base/json.h"

namespace npukit::conformance {

struct NamedRecipe {
  std::string name;
  std::string feature;
  Json recipe;  // As MakeModelCase takes it.
};

struct ModelRecipes {
  Json configs;  // Each architecture's example config, under its `model_type`.
  std::vector<NamedRecipe> cases;
};

// A case for every architecture that generates text and for every head of every encoder, and more
// for the options and the variants of a config that change a device's work.
absl::StatusOr<ModelRecipes> RecipesOfArchitectures();

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_MODEL_RECIPES_H_
