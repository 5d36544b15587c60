// A router that rounds otherwise may rightly choose another expert at a near tie, and the logits
// then differ by far more than rounding. So a device's choices are recorded, and the reference
// follows them. Each choice is judged on its own: it must be the best but for the noise of the
// scores.
#ifndef NPUKIT_CONFORMANCE_JUDGE_CHOICES_H_
#define NPUKIT_CONFORMANCE_JUDGE_CHOICES_H_

#include <span>
#include <string>
#include <vector>

#include "conformance/judge/interposer.h"
#include "conformance/judge/judgement.h"

namespace npukit::conformance {

// The output that holds the indices of every `top_k` of every execution, in their order.
inline constexpr char kChoices[] = "choices";

// Runs `workload`, and adds kChoices to its outputs.
absl::StatusOr<TensorMap> RecordChoices(const Plugin& plugin, const Workload& workload);

// One execution of a `top_k`.
struct Ranking {
  std::string label;

  // [rows,candidates], negated if the least is best.
  Tensor scores;

  // i32[rows,k].
  Tensor chosen;
};

// Runs `workload` with each `top_k` giving the recorded indices, and adds each to `rankings`. It is
// an error if the record does not fit the workload.
absl::StatusOr<TensorMap> FollowChoices(const Tensor& choices, const Plugin& plugin,
                                        const Workload& workload, std::vector<Ranking>& rankings);

// The rankings of a run that was not exact, and how many times its error a device may show.
struct NoisyRankings {
  std::vector<Ranking> rankings;
  double multiple;
};

// A row's regret is the most by which a choice trails a candidate that was still to be had.
Judgement JudgeChoices(std::span<const Ranking> exact, std::span<const NoisyRankings> yardsticks);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_CHOICES_H_
