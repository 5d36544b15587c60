// The must-pass list. A change to the cases or the bounds is a new suite version.
#ifndef NPUKIT_CONFORMANCE_CASES_SUITE_H_
#define NPUKIT_CONFORMANCE_CASES_SUITE_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "conformance/cases/case.h"

namespace npukit::conformance {

inline constexpr int kSuiteVersion = 1;

// A case in one profile.
struct SuiteEntry {
  std::string name;  // Such as "bf16/op/linear/ragged".
  std::string profile;
  DType precision;
  const Case* test;

  // The name, and after a space the feature, if there is one.
  std::string Line() const;

  // Each case has a seed of its own, so it does not matter which others run.
  Trial TrialFor(uint64_t run_seed) const;
};

// `filter` is empty, or patterns between commas, in which * stands for any text. A pattern picks
// the cases that it matches, with or without their profile, and those beneath it: "op/linear".
// A profile other than fp32, bf16 or fp16 is an error, and so is a pattern that picks nothing.
absl::StatusOr<std::vector<SuiteEntry>> ListSuite(std::span<const std::string> profiles,
                                                  std::string_view filter = "");

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_SUITE_H_
