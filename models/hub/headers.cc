#include "models/hub/headers.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace npukit::hub {

namespace {

// The value of `name` among parameters such as `;a=1; b="x y"`, or empty.
std::string_view Parameter(std::string_view parameters, std::string_view name) {
  for (const std::string_view each : absl::StrSplit(parameters, ';')) {
    const std::pair<std::string_view, std::string_view> pair =
        absl::StrSplit(each, absl::MaxSplits('=', 1));
    if (absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(pair.first), name)) return pair.second;
  }
  return "";
}

}  // namespace

std::string NextPage(std::string_view links) {
  for (const std::string_view link : absl::StrSplit(links, '<')) {
    const size_t end = link.find('>');
    if (end == std::string_view::npos) continue;
    for (const std::string_view relation :
         absl::StrSplit(Parameter(link.substr(end), "rel"), absl::ByAnyChar("\"' \t,"))) {
      if (absl::EqualsIgnoreCase(relation, "next")) return std::string(link.substr(0, end));
    }
  }
  return "";
}

int64_t SecondsToReset(std::string_view quotas) {
  int64_t longest = 0;
  for (const std::string_view quota : absl::StrSplit(quotas, ',')) {
    uint32_t remaining = 0;
    uint32_t seconds = 0;
    if (absl::SimpleAtoi(Parameter(quota, "r"), &remaining) && remaining == 0 &&
        absl::SimpleAtoi(Parameter(quota, "t"), &seconds)) {
      // The server rounds the time down.
      longest = std::max(longest, int64_t{seconds} + 1);
    }
  }
  return longest;
}

}  // namespace npukit::hub
