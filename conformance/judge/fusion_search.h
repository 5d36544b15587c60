#ifndef NPUKIT_CONFORMANCE_JUDGE_FUSION_SEARCH_H_
#define NPUKIT_CONFORMANCE_JUDGE_FUSION_SEARCH_H_

#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "conformance/judge/row_judge.h"
#include "sdk/ir/graph.h"

namespace npukit::conformance {

struct FusedValue {
  Op op = Op::kInput;

  // Such as `%12 "layers.0.mlp.up" of graph decode, which add reads`.
  std::string place;
};

// For a workload that fails as it is, and passes with every value an output. Makes ever more of the
// values outputs, by bisection, and gives the one with which it begins to pass.
absl::StatusOr<std::optional<FusedValue>> FindFusedValue(
    const Plugin& device, const Workload& workload,
    const std::function<absl::StatusOr<bool>(const absl::StatusOr<TensorMap>& outputs)>& passes);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_FUSION_SEARCH_H_
