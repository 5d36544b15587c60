#ifndef NPUKIT_CONFORMANCE_CERTIFICATION_WAIVERS_H_
#define NPUKIT_CONFORMANCE_CERTIFICATION_WAIVERS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/civil_time.h"
#include "conformance/suites/suite.h"
#include "sdk/base/json.h"

namespace npukit::conformance {

// Excuses the failure of one case, up to and including the day that it expires.
struct Waiver {
  std::string name;
  std::string reason;
  absl::CivilDay expires;

  // The largest error over bound that it excuses. Only a waiver of suite 1 has none.
  std::optional<double> limit;
};

// `list` is [{"case": "bf16/op/...", "reason": "...", "expires": "2030-01-31", "limit": 2}, ...],
// and `source` names it in errors. A waiver names a case of `suite` in full: there are no patterns.
absl::StatusOr<std::vector<Waiver>> ParseWaivers(const Json& list, const std::string& source,
                                                 const Suite& suite);
absl::StatusOr<std::vector<Waiver>> LoadWaivers(const std::string& path, const Suite& suite);

Json ToJson(const Waiver& waiver);

// In UTC.
absl::CivilDay Today();

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CERTIFICATION_WAIVERS_H_
