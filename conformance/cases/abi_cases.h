#ifndef NPUKIT_CONFORMANCE_CASES_ABI_CASES_H_
#define NPUKIT_CONFORMANCE_CASES_ABI_CASES_H_

#include <vector>

#include "conformance/cases/case.h"

namespace npukit::conformance {

// The promises of npukit_device.h: lifetimes, errors, serialization, memory and threads.
std::vector<Case> AbiCases();

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_ABI_CASES_H_
