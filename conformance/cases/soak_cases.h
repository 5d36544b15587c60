#ifndef NPUKIT_CONFORMANCE_CASES_SOAK_CASES_H_
#define NPUKIT_CONFORMANCE_CASES_SOAK_CASES_H_

#include <optional>
#include <string_view>
#include <vector>

#include "conformance/cases/case.h"

namespace npukit::conformance {

// "soak/...": the same work many thousands of times, which must give the same bits and leak
// nothing.
std::vector<Case> SoakCases();

// The op whose result stopped repeating, if `failure` is such a one.
std::optional<Op> OpThatStoppedRepeating(std::string_view failure);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_SOAK_CASES_H_
