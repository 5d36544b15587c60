// A workload must come out right however its executables were made, and whatever ran before.
#ifndef NPUKIT_CONFORMANCE_JUDGE_CONDITIONS_H_
#define NPUKIT_CONFORMANCE_JUDGE_CONDITIONS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "conformance/judge/judgement.h"
#include "conformance/judge/row_judge.h"

namespace npukit::conformance {

enum class Condition : uint8_t {
  // Each graph is compiled on a device of its own, serialized, and loaded, twice over.
  kReloaded,

  // Before its first executions, each executable runs on other weights, then on other values in the
  // same buffers, and then programs run that differ from it only in one attribute or in wiring.
  kDisturbed,

  // Each graph is compiled anew for each execution, so that nothing can be left over.
  kFresh,
};

absl::StatusOr<TensorMap> RunUnder(Condition condition, const Plugin& plugin,
                                   const Workload& workload);

// Runs `workload` as it is, and again under each condition. Outputs of those runs are added, with a
// prefix, only if their bits differ from the first's.
absl::StatusOr<TensorMap> RunUnderEach(std::span<const Condition> conditions, const Plugin& plugin,
                                       const Workload& workload);

// Judges each run whose outputs RunUnderEach kept, and gives the first failure with the worst
// ratio.
absl::StatusOr<Judgement> JudgeEachRun(
    const TensorMap& outputs, absl::FunctionRef<absl::StatusOr<Judgement>(const TensorMap&)> judge);

// The condition that it took for a failure of those two to come about.
std::optional<Condition> ConditionOf(std::string_view failure);

bool SameBits(const TensorMap& a, const TensorMap& b);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_CONDITIONS_H_
