// A case has two halves: `run` needs only the device, and `judge` needs only the reference.
// That lets a result be judged again by someone who lacks the device.
#ifndef NPUKIT_CONFORMANCE_CASES_CASE_H_
#define NPUKIT_CONFORMANCE_CASES_CASE_H_

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "conformance/judge/judgement.h"
#include "conformance/judge/op_problem.h"
#include "sdk/device/device.h"
#include "sdk/tensor/tensor.h"

namespace npukit::conformance {

// Everything that a case's weights and inputs follow from.
struct Trial {
  DType precision = DType::kBF16;
  uint64_t seed = 0;
};

struct Case {
  // Stable within a suite version, such as "op/linear/ragged".
  std::string name;

  // The optional feature that a device must declare for the case to apply, or empty.
  std::string feature;

  // Gives the device's outputs. An error fails the case.
  std::function<absl::StatusOr<TensorMap>(const Plugin& device, const Trial& trial)> run;

  // Null for a case that has no outputs, and checks the device's behaviour as it runs.
  std::function<absl::StatusOr<Judgement>(const Plugin& reference, const Trial& trial,
                                          const TensorMap& outputs)>
      judge;

  // Set if the case is a single op, which is then its own reproducer.
  std::function<OpProblem(const Trial& trial)> problem;
};

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_CASE_H_
