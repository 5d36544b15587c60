// From a failure to its cause, which is found by running again, and to one op.
#ifndef NPUKIT_CONFORMANCE_CERTIFICATION_DIAGNOSIS_H_
#define NPUKIT_CONFORMANCE_CERTIFICATION_DIAGNOSIS_H_

#include <functional>
#include <optional>
#include <string_view>

#include "conformance/certification/reproducer.h"
#include "conformance/judge/row_judge.h"

namespace npukit::conformance {

// The same run gave another result.
inline constexpr std::string_view kTransient = "transient";

// It is right until the executable is serialized and loaded.
inline constexpr std::string_view kSerializer = "serializer";

// It is right on a new executable, and wrong after other work.
inline constexpr std::string_view kStaleState = "stale state";

// The error is small, and for a product, is gone when no operand and no sum needs rounding.
inline constexpr std::string_view kPrecision = "precision";

// It is right when every value is an output.
inline constexpr std::string_view kFusion = "fusion or reuse of memory";

// One op is wrong within its graph, and right alone.
inline constexpr std::string_view kContext = "context";

// One op is wrong alone, every time, by more than rounding.
inline constexpr std::string_view kLogic = "logic";

struct Failure {
  // Without any condition.
  Workload workload;
  std::function<absl::StatusOr<Judgement>(const TensorMap& outputs)> judge;
  Rules rules;

  // The run that failed, if that was more than `workload`; its outputs, unless it ended in an
  // error; and the condition that it failed under.
  Workload whole;
  std::optional<TensorMap> outputs;
  std::optional<Condition> condition;

  // Set if the workload is this one op.
  std::optional<OpProblem> problem;

  // Whether every value of the workload can be made an output.
  bool is_traceable = false;

  // Whether it is too slow to run more than once again.
  bool is_slow = false;
};

// Writes a reproducer, and gives its command, only if one op alone shows the failure or is the
// first to depart.
absl::StatusOr<Diagnosis> Diagnose(const Plugin& device, const Plugin& reference,
                                   const Failure& failure, const Reproducer& reproducer);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CERTIFICATION_DIAGNOSIS_H_
