#ifndef NPUKIT_CONFORMANCE_JUDGE_OP_JUDGE_H_
#define NPUKIT_CONFORMANCE_JUDGE_OP_JUDGE_H_

#include "absl/status/statusor.h"
#include "conformance/judge/judgement.h"
#include "conformance/judge/op_problem.h"

namespace npukit::conformance {

// Judges every element of a device's result. Data movement must keep the bits, `cast` and
// `kv_write` must round correctly, and the other ops must stay within their derived bounds.
absl::StatusOr<Judgement> JudgeOp(const Plugin& reference, const OpProblem& problem,
                                  const Tensor& actual);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_OP_JUDGE_H_
