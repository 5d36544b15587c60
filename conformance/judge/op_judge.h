#ifndef NPUKIT_CONFORMANCE_JUDGE_OP_JUDGE_H_
#define NPUKIT_CONFORMANCE_JUDGE_OP_JUDGE_H_

#include "absl/status/statusor.h"
#include "conformance/judge/judgement.h"
#include "conformance/judge/op_problem.h"

namespace npukit::conformance {

// Judges every element of a device's results. An op that moves elements must keep their bits, one
// that converts or stores them must round correctly, and the others must stay within their bounds.
absl::StatusOr<Judgement> JudgeOp(const Plugin& reference, const OpProblem& problem,
                                  const TensorMap& actual);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_OP_JUDGE_H_
