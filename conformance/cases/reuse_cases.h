#ifndef NPUKIT_CONFORMANCE_CASES_REUSE_CASES_H_
#define NPUKIT_CONFORMANCE_CASES_REUSE_CASES_H_

#include <vector>

#include "conformance/cases/case.h"

namespace npukit::conformance {

// "abi/reuse/...": a device that keeps work from one call for the next must notice what changed.
std::vector<Case> ReuseCases();

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_REUSE_CASES_H_
