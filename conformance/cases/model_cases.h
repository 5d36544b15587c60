// Cases that run a tiny seeded model. Each is described by a recipe, which is plain data, so that a
// released suite can keep its own.
#ifndef NPUKIT_CONFORMANCE_CASES_MODEL_CASES_H_
#define NPUKIT_CONFORMANCE_CASES_MODEL_CASES_H_

#include <string>

#include "absl/status/statusor.h"
#include "conformance/cases/case.h"
#include "conformance/judge/row_judge.h"
#include "sdk/base/json.h"
#include "sdk/compiler/options.h"
#include "sdk/package/package.h"

namespace npukit::conformance {

// `configs` maps names to the contents of a config.json. The members of `recipe` are:
//
//   config           a key of `configs`
//   config_changes   members that replace those of the config
//   options          compile options, all but the precision, which is the trial's
//   rows, tokens     the size of the input
//   decoded          how many tokens go through decode steps, teacher-forced
//   images           in each row
//   samples          the length of a waveform, which is less than was compiled for
//   padding          for each of the first rows, how much is masked out: [left, right]
//   adapter_ids      each row's LoRA adapter
absl::StatusOr<Case> MakeModelCase(const std::string& name, const Json& recipe,
                                   const Json& configs);

// A case whose outputs are judged row by row, against the same run on the reference.
Case MakeRowJudgedCase(std::string name, std::string feature, const decltype(Case::run)& run);

// Runs a workload of `package`, and records the choices of its routers if it has any.
absl::StatusOr<TensorMap> RunWithChoices(const Package& package, const Plugin& device,
                                         const Workload& workload);

Precision PrecisionOf(const Trial& trial);

// Suite 1 runs the head on every chunk of a prompt, so this drops the graph that leaves it out.
void KeepGraphsOfSuite(int64_t suite, Package& package);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_MODEL_CASES_H_
