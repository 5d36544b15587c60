#include "sdk/base/testing.h"

#include <cstdlib>

#include "absl/log/check.h"
#include "absl/strings/match.h"

namespace npukit {

testing::AssertionResult StatusIsOk(const absl::Status& status) {
  if (status.ok()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << status;
}

testing::AssertionResult StatusMentions(const absl::Status& status, std::string_view part) {
  if (!status.ok() && absl::StrContains(status.message(), part)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "wanted an error with \"" << part << "\", got " << status;
}

std::string MakeScratchDirectory() {
  std::string path = testing::TempDir() + "scratch.XXXXXX";
  CHECK(mkdtemp(path.data()) != nullptr) << path;
  return path;
}

}  // namespace npukit
