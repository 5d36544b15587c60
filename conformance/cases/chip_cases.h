#ifndef NPUKIT_CONFORMANCE_CASES_CHIP_CASES_H_
#define NPUKIT_CONFORMANCE_CASES_CHIP_CASES_H_

#include <vector>

#include "conformance/cases/case.h"

namespace npukit::conformance {

// "size/OP/chips": each collective on more and more chips, until the device will not open them.
std::vector<Case> ChipCases();

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_CHIP_CASES_H_
