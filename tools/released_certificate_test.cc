// For each released suite, a complete certificate that its release made. `npukit verify` must
// accept it for ever.
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "conformance/certification/certificate.h"
#include "conformance/certification/result_folder.h"
#include "conformance/suites/definition.h"
#include "sdk/base/file.h"
#include "sdk/base/json.h"
#include "sdk/base/testing.h"

namespace npukit::conformance {
namespace {

int Shell(const std::string& command) {
  // NOLINTNEXTLINE(bugprone-command-processor): the test runs the program as users do.
  const int status = std::system(command.c_str());
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

std::string Unpack(int64_t suite) {
  std::string folder = MakeScratchDirectory();
  EXPECT_EQ(Shell(absl::StrCat("tar -xzf conformance/stored_formats/testdata/suite_v", suite,
                               ".tar.gz --no-same-owner -C ", folder)),
            0);
  return folder;
}

// What `npukit verify --json` prints.
Json Verify(const std::string& folder, int expected_status) {
  const std::string printed = JoinPath(MakeScratchDirectory(), "stdout");
  const int status = Shell(absl::StrCat("tools/npukit verify --json ", folder, " >", printed));
  Json report = Json::Load(printed).value_or(Json());
  EXPECT_EQ(status, expected_status) << report["problems"].Dump(2);
  return report;
}

TEST(ReleasedCertificateTest, Verifies) {
  ASSERT_TRUE(FrozenDefinition(1).has_value());
  for (int64_t suite = 1; FrozenDefinition(suite); ++suite) {
    const Json report = Verify(Unpack(suite), 0);
    EXPECT_EQ(report["run"]["suite_version"], Json(suite));
    EXPECT_EQ(report["summary"]["counts"]["pass"], Json(FindSuite(suite).value()->cases().size()));
  }
}

TEST(ReleasedCertificateTest, FailsWithoutOneCase) {
  const std::string folder = Unpack(1);
  const std::string name = "bf16/model/decoder/qwen3";
  ASSERT_OK_AND_ASSIGN(const Json statement, ReadStatement(folder));
  ASSERT_GT(std::filesystem::remove_all(CaseDirectory(folder, name)), 0);
  EXPECT_THAT(Verify(folder, 1)["problems"].Dump(), testing::HasSubstr(name));

  // With fresh digests the folder is intact again, and only the suite's list shows the gap.
  ASSERT_OK(IssueCertificate(folder, RunIdentity::FromJson(statement["run"]), {}));
  EXPECT_EQ(Verify(folder, 1)["problems"], Json::Array({name + " is missing"}));
}

}  // namespace
}  // namespace npukit::conformance
