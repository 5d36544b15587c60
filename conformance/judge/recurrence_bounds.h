// The bounds of the gated delta rule, whether it runs token by token or in chunks.
//
// Each column of a state is followed in the Euclidean norm. A token multiplies it by `decay` times
// a matrix whose norm is 1 for the usual keys, so errors add up but do not grow.
#ifndef NPUKIT_CONFORMANCE_JUDGE_RECURRENCE_BOUNDS_H_
#define NPUKIT_CONFORMANCE_JUDGE_RECURRENCE_BOUNDS_H_

#include "conformance/judge/bound_terms.h"

namespace npukit::conformance {

struct RecurrenceBounds {
  Values pool;
  Values outputs;
};

RecurrenceBounds BoundRecurrence(const OpProblem& problem, const Rules& rules);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_RECURRENCE_BOUNDS_H_
