#include "conformance/cases/plan.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/log/check.h"
#include "conformance/cases/expectations.h"
#include "conformance/judge/op_judge.h"
#include "sdk/base/status.h"

namespace npukit::conformance {

namespace {

Graph SketchGraph(const OpRecipe& recipe, DType precision) {
  absl::StatusOr<Graph> graph = GraphOf(SketchProblem(recipe, precision));
  CHECK_OK(graph) << recipe.variant;
  return *std::move(graph);
}

std::vector<int64_t> BufferSizes(const Graph& graph) {
  std::vector<int64_t> sizes;
  for (const ValueId id : graph.Parameters())
    sizes.push_back(graph.BufferType(id).bytes() + kGuardBytes);
  for (const Output& output : graph.outputs)
    sizes.push_back(graph.type(output.value).bytes() + kGuardBytes);
  return sizes;
}

// The first error in compiling the op and making its largest buffer.
absl::Status Offer(const Plugin& plugin, const Graph& graph) {
  NPUKIT_ASSIGN_OR_RETURN(const Device device, OpenChips(plugin, graph.chips));
  NPUKIT_RETURN_IF_ERROR(device.Compile(graph).status());
  return device.CreateBuffer({.size = std::ranges::max(BufferSizes(graph))}).status();
}

}  // namespace

Sizes SizesOf(const OpRecipe& recipe, DType precision) {
  const Graph graph = SketchGraph(recipe, precision);
  Sizes sizes = SizesOf(graph);
  sizes["buffer_bytes"] = std::ranges::max(BufferSizes(graph));
  return sizes;
}

Plan PlanFor(const std::function<OpRecipe(int64_t size)>& recipe_at, int64_t wanted, int64_t step,
             const Trial& trial, int64_t bytes) {
  // The most steps, up to `high`, that `holds` for.
  const auto search = [&](int64_t high, const auto& holds) {
    if (high == 0 || holds(recipe_at(high * step))) return high;
    int64_t low = 0;
    while (high - low > 1) {
      const int64_t middle = (low + high) / 2;
      (holds(recipe_at(middle * step)) ? low : high) = middle;
    }
    return low;
  };
  const int64_t affordable = std::max<int64_t>(
      1, search(wanted / step, [&](const OpRecipe& recipe) {
        const std::vector<int64_t> sizes = BufferSizes(SketchGraph(recipe, trial.precision));
        return std::reduce(sizes.begin(), sizes.end()) <= bytes;
      }));
  const int64_t allowed =
      trial.limits.empty() ? affordable : search(affordable, [&](const OpRecipe& recipe) {
        return trial.limits.Check(SizesOf(recipe, trial.precision)).ok();
      });
  Plan plan{.size = allowed * step};
  if (allowed > 0) plan.within = recipe_at(plan.size);
  if (allowed < affordable) plan.beyond.push_back(recipe_at(plan.size + step));
  if (allowed + 1 < affordable) plan.beyond.push_back(recipe_at(affordable * step));
  return plan;
}

Plan PlanFor(const OpRecipe& recipe, const Trial& trial) {
  if (trial.limits.empty() || trial.limits.Check(SizesOf(recipe, trial.precision)).ok())
    return {recipe};
  return {.beyond = {recipe}};
}

absl::Status CheckRefusals(const Plugin& plugin, const Plan& plan, const Trial& trial) {
  for (const OpRecipe& recipe : plan.beyond) {
    NPUKIT_RETURN_IF_ERROR(
        ExpectRefusalPastLimits(Offer(plugin, SketchGraph(recipe, trial.precision)), trial.limits,
                                SizesOf(recipe, trial.precision)));
  }
  return absl::OkStatus();
}

Judgement WithSizes(Judgement judgement, const Plan& plan, const Trial& trial) {
  if (trial.rules.of_suite_1()) return judgement;
  if (plan.within) judgement.sizes = SizesOf(*plan.within, trial.precision);
  if (!plan.beyond.empty())
    judgement.refusals = trial.limits.Passed(SizesOf(plan.beyond.back(), trial.precision));
  return judgement;
}

Case MakePlannedCase(std::string name, std::string feature,
                     const std::function<Plan(const Trial&)>& planner) {
  return {
      .name = std::move(name),
      .feature = std::move(feature),
      .run = [planner](const Plugin& device, const Trial& trial) -> absl::StatusOr<TensorMap> {
        const Plan plan = planner(trial);
        NPUKIT_RETURN_IF_ERROR(CheckRefusals(device, plan, trial));
        return plan.within ? SolveGuarded(device, DrawProblem(*plan.within, trial)) : TensorMap();
      },
      .judge = [planner](const Plugin& reference, const Trial& trial,
                         const TensorMap& outputs) -> absl::StatusOr<Judgement> {
        const Plan plan = planner(trial);
        Judgement judgement;
        if (plan.within) {
          NPUKIT_ASSIGN_OR_RETURN(judgement, JudgeOp(reference, DrawProblem(*plan.within, trial),
                                                     outputs, trial.rules));
        }
        return WithSizes(std::move(judgement), plan, trial);
      },
      .problem = [planner](const Trial& trial) -> std::optional<OpProblem> {
        const Plan plan = planner(trial);
        return plan.within ? std::optional(DrawProblem(*plan.within, trial)) : std::nullopt;
      },
      .stores_samples = true};
}

}  // namespace npukit::conformance
