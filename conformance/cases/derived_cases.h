// The cases of modest size that follow from each op's space.
#ifndef NPUKIT_CONFORMANCE_CASES_DERIVED_CASES_H_
#define NPUKIT_CONFORMANCE_CASES_DERIVED_CASES_H_

#include <vector>

#include "conformance/cases/case.h"
#include "conformance/cases/op_space.h"

namespace npukit::conformance {

// Points at which every level of each factor meets every level of each other one. Each dimension is
// a factor too, with its least size and its usual one, so that one query and many both occur.
std::vector<Point> PairwisePoints(const OpSpace& space);

// "pairs/SPACE/N" for those points, "values/SPACE/..." with one operand at an extreme, and
// "drawn/SPACE/N", whose sizes and levels come from the seed.
std::vector<Case> DerivedCases();

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_DERIVED_CASES_H_
