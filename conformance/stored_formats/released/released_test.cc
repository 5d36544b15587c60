#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "models/session/session.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "simulator/plugin.h"

namespace npukit {
namespace {

constexpr std::string_view kFolder = "conformance/stored_formats/released";

struct Result {
  int status;
  std::string printed;
};

Result Shell(const std::string& command) {
  const std::string path = JoinPath(MakeScratchDirectory(), "printed");
  // NOLINTNEXTLINE(bugprone-command-processor): the test runs the program as users do.
  const int status = std::system(absl::StrCat(command, " >", path).c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, ReadFile(path, 1 << 20).value()};
}

// A rename across the tree that reached the copies would let a break pass unseen.
TEST(ReleasedTest, TheCopiesAreVerbatim) {
  const Result result = Shell(absl::StrCat("cd ", kFolder, " && sha256sum --check SHA256SUMS"));
  EXPECT_EQ(result.status, 0) << result.printed;
}

// //conformance/goldens:session_test holds a session's chat with this checkpoint to transformers.
TEST(ReleasedTest, GeneratePrintsTheModelsReply) {
  const std::string model = "conformance/goldens/data/llava_next_336";
  ASSERT_OK_AND_ASSIGN(Session session, Session::Open(model, {.device = SimulatorPlugin()}));
  ASSERT_OK_AND_ASSIGN(const Session::Output reply, session.Chat({.text = "What is an NPU?"}));
  ASSERT_FALSE(reply.text.empty());
  const Result result = Shell(absl::StrCat(kFolder, "/generate ", model));
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.printed, reply.text + "\n");
}

TEST(ReleasedTest, GenerateReportsAModelThatDoesNotGenerate) {
  const Result result = Shell(absl::StrCat(kFolder, "/generate conformance/goldens/data/resnet"));
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.printed, testing::HasSubstr("generates no text"));
}

}  // namespace
}  // namespace npukit
