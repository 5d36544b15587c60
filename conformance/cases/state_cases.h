#ifndef NPUKIT_CONFORMANCE_CASES_STATE_CASES_H_
#define NPUKIT_CONFORMANCE_CASES_STATE_CASES_H_

#include <vector>

#include "conformance/cases/case.h"

namespace npukit::conformance {

// Cases that span many executions. Sequences go through a KV pool in chunks and decode steps, and
// whatever the schedule, the result is judged as one dense attention over the whole of them.
std::vector<Case> StateCases();

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_STATE_CASES_H_
