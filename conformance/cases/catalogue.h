#ifndef NPUKIT_CONFORMANCE_CASES_CATALOGUE_H_
#define NPUKIT_CONFORMANCE_CASES_CATALOGUE_H_

#include <vector>

#include "conformance/cases/case.h"

namespace npukit::conformance {

// The cases that are written in code, from the simplest to the most involved, so that the first
// failure is the easiest to act on. A suite puts its model cases between the two parts.
std::vector<Case> CasesBeforeModels();
std::vector<Case> CasesAfterModels();

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_CATALOGUE_H_
