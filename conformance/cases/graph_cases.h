#ifndef NPUKIT_CONFORMANCE_CASES_GRAPH_CASES_H_
#define NPUKIT_CONFORMANCE_CASES_GRAPH_CASES_H_

#include <vector>

#include "conformance/cases/case.h"

namespace npukit::conformance {

// "drawn/graph/...", graphs in which every op follows every other, in which a wrong fusion or reuse
// of memory shows; and "size/graph/nodes", with as many nodes and buffers as a large model has.
std::vector<Case> GraphCases();

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_GRAPH_CASES_H_
