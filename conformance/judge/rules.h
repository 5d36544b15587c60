#ifndef NPUKIT_CONFORMANCE_JUDGE_RULES_H_
#define NPUKIT_CONFORMANCE_JUDGE_RULES_H_

#include <cstdint>

#include "sdk/device/numerics.h"

namespace npukit::conformance {

// Open until it has a folder in conformance/suites. docs/certification.md says how to freeze it.
inline constexpr int64_t kNewestSuite = 2;

// What a device is held to.
struct Rules {
  // Suite 1 knows no declarations, and bounds a sum by its length alone.
  bool of_suite_1() const { return suite == 1; }

  int64_t suite = kNewestSuite;
  Numerics numerics;

  // Whether a model's bound allows for fp32 sums that truncate, even if the device declares
  // nothing. At the widths of real models that would make the bound hundreds of times looser.
  bool allows_truncation = true;
};

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_RULES_H_
