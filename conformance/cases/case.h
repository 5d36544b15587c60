// A case has two halves: `run` needs only the device, and `judge` needs only the reference.
// That lets a result be judged again by someone who lacks the device.
#ifndef NPUKIT_CONFORMANCE_CASES_CASE_H_
#define NPUKIT_CONFORMANCE_CASES_CASE_H_

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "conformance/judge/conditions.h"
#include "conformance/judge/judgement.h"
#include "conformance/judge/op_problem.h"
#include "conformance/judge/rules.h"
#include "sdk/device/device.h"
#include "sdk/device/size_limits.h"
#include "sdk/tensor/tensor.h"

namespace npukit::conformance {

// Everything that a case's weights and inputs follow from.
struct Trial {
  DType precision = DType::kBF16;
  uint64_t seed = 0;

  // What the device declares. Sizes keep within the limits, and within half of the memory.
  Rules rules;
  Limits limits;
  int64_t memory_bytes = std::numeric_limits<int64_t>::max();
};

inline std::vector<Condition> BothConditions() {
  return {Condition::kReloaded, Condition::kDisturbed};
}

struct Case {
  // Stable within a suite version, such as "op/linear/ragged".
  std::string name;

  // The optional features that a device must declare for the case to apply, joined by "+".
  std::string feature;

  // Gives the device's outputs. An error fails the case.
  std::function<absl::StatusOr<TensorMap>(const Plugin& device, const Trial& trial)> run;

  // Null for a case that has no outputs, and checks the device's behaviour as it runs.
  std::function<absl::StatusOr<Judgement>(const Plugin& reference, const Trial& trial,
                                          const TensorMap& outputs)>
      judge;

  // Set if the case is a single op, which is then its own reproducer. It gives nothing if the
  // device's limits leave nothing to run.
  std::function<std::optional<OpProblem>(const Trial& trial)> problem;

  // From suite 2 on, the case also runs under each of these.
  std::vector<Condition> conditions;

  // A suite that imposes them on `run` keeps the first form here.
  decltype(run) run_plainly;

  // Whether a pass stores only a sample of the outputs.
  bool stores_samples = false;

  // Whether a failure can be traced to an op by making every value an output.
  bool is_traceable = false;

  // For a case of one op that is too large to be a `problem`.
  std::optional<Op> op;

  // Whether it does so much work that it gets several times the time limit.
  bool is_long = false;
};

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_CASE_H_
