#include "conformance/cases/op_case.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "conformance/cases/plan.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {

namespace {

struct Registry {
  std::vector<void (*)(Recipes&)> adders;
  std::vector<Spaces (*)()> spaces;
};

Registry& Families() {
  static auto* const registry = new Registry;
  return *registry;
}

}  // namespace

Case MakeOpCase(const OpRecipe& recipe) {
  Case made = MakePlannedCase(absl::StrCat("op/", NameOf(recipe.op), "/", recipe.variant),
                              FeatureOf(recipe),
                              [recipe](const Trial& trial) { return PlanFor(recipe, trial); });
  made.conditions = BothConditions();
  made.stores_samples = false;
  return made;
}

OpFamilyCases::OpFamilyCases(std::initializer_list<void (*)(Recipes&)> adders, Spaces (*spaces)()) {
  Families().adders.insert(Families().adders.end(), adders);
  Families().spaces.push_back(spaces);
}

std::vector<Case> OpCases() {
  Recipes recipes;
  for (const auto add : Families().adders) add(recipes);
  std::ranges::stable_sort(recipes, {}, &OpRecipe::op);
  std::vector<Case> cases;
  cases.reserve(recipes.size());
  for (const OpRecipe& recipe : recipes) cases.push_back(MakeOpCase(recipe));
  return cases;
}

Spaces OpSpaces() {
  Spaces all;
  for (const auto spaces : Families().spaces) {
    for (const OpSpace& space : spaces()) all.push_back(space.Completed());
  }
  std::ranges::stable_sort(all, {}, &OpSpace::op);
  return all;
}

}  // namespace npukit::conformance
