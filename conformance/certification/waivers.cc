#include "conformance/certification/waivers.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/time/clock.h"
#include "sdk/base/settings.h"
#include "sdk/base/status.h"

namespace npukit::conformance {
namespace {

// A device that is off by more must declare its numerics, which lowers its grade.
constexpr double kDefaultLimit = 4;
constexpr double kHighestLimit = 16;

}  // namespace

absl::StatusOr<std::vector<Waiver>> ParseWaivers(const Json& list, const std::string& source,
                                                 const Suite& suite) {
  if (!list.is_array()) {
    return InvalidArgument(source, " must be a list of objects with case, reason and expires");
  }
  NPUKIT_ASSIGN_OR_RETURN(const auto entries, suite.List(AllProfiles()));
  std::vector<Waiver> waivers;
  for (const Json& item : list.items()) {
    const Settings fields(item, absl::StrCat(source, ", waiver ", waivers.size() + 1));
    Waiver waiver{fields.String("case"), fields.String("reason")};
    if (std::ranges::count(entries, waiver.name, &SuiteEntry::name) == 0) {
      fields.Reject("case", absl::StrCat("it must be a whole name from `certify --list --suite ",
                                         suite.version(), "`"));
    }
    if (absl::StripAsciiWhitespace(waiver.reason).empty()) {
      fields.Reject("reason", "say why the failure is acceptable");
    }
    if (!absl::ParseCivilTime(fields.String("expires"), &waiver.expires)) {
      fields.Reject("expires", "it must be a date such as 2030-01-31");
    }
    if (suite.version() > 1) {
      waiver.limit = fields.Float("limit", kDefaultLimit);
      if (!(*waiver.limit > 1 && *waiver.limit <= kHighestLimit)) {
        fields.Reject("limit", absl::StrCat("it must be above 1 and at most ", kHighestLimit,
                                            "; a coarser device declares its numerics"));
      }
    }
    NPUKIT_RETURN_IF_ERROR(fields.status());
    waivers.push_back(std::move(waiver));
  }
  return waivers;
}

absl::StatusOr<std::vector<Waiver>> LoadWaivers(const std::string& path, const Suite& suite) {
  NPUKIT_ASSIGN_OR_RETURN(const Json list, Json::Load(path));
  return ParseWaivers(list, path, suite);
}

Json ToJson(const Waiver& waiver) {
  Json json = Json::Object({{"case", waiver.name},
                            {"reason", waiver.reason},
                            {"expires", absl::FormatCivilTime(waiver.expires)}});
  if (waiver.limit) json.Set("limit", *waiver.limit);
  return json;
}

absl::CivilDay Today() { return absl::ToCivilDay(absl::Now(), absl::UTCTimeZone()); }

}  // namespace npukit::conformance
