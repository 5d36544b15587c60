#ifndef NPUKIT_CONFORMANCE_CASES_MODEL_CASES_H_
#define NPUKIT_CONFORMANCE_CASES_MODEL_CASES_H_

#include <vector>

#include "conformance/cases/case.h"

namespace npukit::conformance {

// A tiny seeded model of every architecture, teacher-forced through prefill and decode with the
// device's own cache, and more for the compile options that change a device's work.
std::vector<Case> ModelCases();

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_MODEL_CASES_H_
