// Finds the first op of a workload that a device gets wrong.
#ifndef NPUKIT_CONFORMANCE_JUDGE_DEPARTURE_H_
#define NPUKIT_CONFORMANCE_JUDGE_DEPARTURE_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "conformance/judge/op_problem.h"
#include "conformance/judge/row_judge.h"

namespace npukit::conformance {

struct Departure {
  // Such as `%12 "layers.0.mlp.up" of graph decode, execution 3`.
  std::string place;
  std::string failure;

  // The op, with the operands that the device itself had.
  OpProblem problem;
};

// Runs `workload` on `device` with every value of every graph made an output, and judges each op on
// the operands that the device gave it, so that earlier rounding does not count against it. Gives
// nothing if every op is within its bounds.
// With several chips, whose values cannot be outputs, each op runs alone instead.
absl::StatusOr<std::optional<Departure>> FindDeparture(const Plugin& device,
                                                       const Plugin& reference,
                                                       const Workload& workload,
                                                       const Rules& rules = {});

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_DEPARTURE_H_
