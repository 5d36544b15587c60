#include "conformance/cases/chip_cases.h"

#include <functional>

#include "absl/strings/str_cat.h"
#include "conformance/cases/op_space.h"
#include "conformance/judge/op_judge.h"
#include "sdk/base/status.h"

namespace npukit::conformance {

namespace {

constexpr int kChipCounts[] = {2, 3, 4, 6, 8, 16};

OpProblem ProblemOn(Op op, int chips, const Trial& trial) {
  const Point whole{.whole = true};
  OpRecipe recipe{op, "chips", {whole.Terms(Weight({chips, 3, 67}))}};
  if (op == Op::kAllGather) recipe.attributes["chips"] = int64_t{chips};
  return DrawProblem(recipe, trial);
}

// The outputs are named after their counts of chips. A device may refuse any count but two.
absl::StatusOr<TensorMap> Run(Op op, const Plugin& plugin, const Trial& trial) {
  TensorMap outputs;
  for (const int chips : kChipCounts) {
    if (chips > 2 && !OpenChips(plugin, chips).ok()) continue;
    NPUKIT_ASSIGN_OR_RETURN(TensorMap results,
                            WithContext(SolveGuarded(plugin, ProblemOn(op, chips, trial)),
                                        absl::StrCat("on ", chips, " chips")));
    outputs[absl::StrCat(chips)] = results[kFirstResult];
  }
  return outputs;
}

absl::StatusOr<Judgement> Judge(Op op, const Plugin& reference, const Trial& trial,
                                const TensorMap& outputs) {
  Judgement last{"there is no result on two chips"};
  for (const int chips : kChipCounts) {
    const auto found = outputs.find(absl::StrCat(chips));
    if (found == outputs.end()) continue;
    NPUKIT_ASSIGN_OR_RETURN(last, JudgeOp(reference, ProblemOn(op, chips, trial),
                                          {{kFirstResult, found->second}}, trial.rules));
    if (!last.passed()) return Judgement{absl::StrCat("on ", chips, " chips, ", last.failure)};
    last.sizes = {{"chips", chips}};
  }
  return last;
}

}  // namespace

std::vector<Case> ChipCases() {
  std::vector<Case> cases;
  for (const Op op : {Op::kAllReduce, Op::kAllGather}) {
    cases.push_back({.name = absl::StrCat("size/", NameOf(op), "/chips"),
                     .feature = "multi_chip",
                     .run = std::bind_front(Run, op),
                     .judge = std::bind_front(Judge, op)});
  }
  return cases;
}

}  // namespace npukit::conformance
