// Fits an op case to the limits that a device declares.
#ifndef NPUKIT_CONFORMANCE_CASES_PLAN_H_
#define NPUKIT_CONFORMANCE_CASES_PLAN_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "conformance/cases/op_recipe.h"

namespace npukit::conformance {

struct Plan {
  // What is run and judged, and the size that it has.
  std::optional<OpRecipe> within;
  int64_t size = 0;

  // What the device must refuse.
  std::vector<OpRecipe> beyond;
};

// Of the graph of the op alone, and of the largest buffer that it is run with.
Sizes SizesOf(const OpRecipe& recipe, DType precision);

// `recipe_at` grows with its argument, which is a multiple of `step`. The plan has the largest size
// up to `wanted` that is within the limits, and whose buffers fit `bytes` of memory.
Plan PlanFor(const std::function<OpRecipe(int64_t size)>& recipe_at, int64_t wanted, int64_t step,
             const Trial& trial, int64_t bytes);

// For a recipe that has only one size.
Plan PlanFor(const OpRecipe& recipe, const Trial& trial);

// An error unless the device refuses all that is beyond its limits, and names the limit.
absl::Status CheckRefusals(const Plugin& plugin, const Plan& plan, const Trial& trial);

// Notes the sizes and the refusals in a judgement of the plan's op.
Judgement WithSizes(Judgement judgement, const Plan& plan, const Trial& trial);

Case MakePlannedCase(std::string name, std::string feature,
                     const std::function<Plan(const Trial&)>& planner);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_PLAN_H_
