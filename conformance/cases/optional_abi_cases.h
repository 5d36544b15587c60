#ifndef NPUKIT_CONFORMANCE_CASES_OPTIONAL_ABI_CASES_H_
#define NPUKIT_CONFORMANCE_CASES_OPTIONAL_ABI_CASES_H_

#include <vector>

#include "conformance/cases/case.h"

namespace npukit::conformance {

// "abi/events/...", "abi/device_loss/..." and "abi/memory_in_use/...", each under that feature.
std::vector<Case> OptionalAbiCases();

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_OPTIONAL_ABI_CASES_H_
