#ifndef NPUKIT_CONFORMANCE_CASES_BUFFER_CASES_H_
#define NPUKIT_CONFORMANCE_CASES_BUFFER_CASES_H_

#include <vector>

#include "conformance/cases/case.h"

namespace npukit::conformance {

// "size/buffer/transfers", and "huge/buffer", which passes 2^32 bytes.
std::vector<Case> BufferCases();

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_BUFFER_CASES_H_
