#ifndef NPUKIT_CONFORMANCE_JUDGE_OP_JUDGE_H_
#define NPUKIT_CONFORMANCE_JUDGE_OP_JUDGE_H_

#include "absl/status/statusor.h"
#include "conformance/judge/judgement.h"
#include "conformance/judge/op_problem.h"
#include "conformance/judge/rules.h"

namespace npukit::conformance {

// Judges every element of a device's results. An op that moves elements must keep their bits, one
// that converts or stores them must round correctly, and the others must stay within their bounds.
// From suite 2 on, `actual` may be what SampleResults gave.
absl::StatusOr<Judgement> JudgeOp(const Plugin& reference, const OpProblem& problem,
                                  const TensorMap& actual, const Rules& rules = {});

// Keeps about a thousand elements of each large result, evenly spread, under another name.
TensorMap SampleResults(const TensorMap& results);

// With operands that a device of these numerics holds without rounding them.
OpProblem MadeStorable(OpProblem problem, Numerics numerics);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_OP_JUDGE_H_
