#ifndef NPUKIT_CONFORMANCE_CASES_SIZE_CASES_H_
#define NPUKIT_CONFORMANCE_CASES_SIZE_CASES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "conformance/cases/case.h"
#include "conformance/cases/op_space.h"

namespace npukit::conformance {

struct Rung {
  std::string name;
  int64_t size = 0;

  // Which it is, of a rung that is run in several forms.
  std::optional<int> form;
};

// From the usual size to past the reach. A rung named "past_N" lies a quarter beyond that power of
// two, so that a fifth of its work goes wrong if a counter ends there. The others are round.
std::vector<Rung> LadderOf(const Dimension& dimension);

// "size/SPACE/DIMENSION/RUNG", which grow one dimension at a time; "size/SPACE/elements" with a
// value past 2^24 elements; and "huge/...", past 2^30 elements or 2^32 bytes.
std::vector<Case> SizeCases();

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_SIZE_CASES_H_
