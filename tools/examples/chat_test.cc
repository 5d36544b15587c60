#include <cstdlib>
#include <string>

#include "models/session/session.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "simulator/plugin.h"

namespace npukit {
namespace {

TEST(ChatExampleTest, AnswersEachLineAsOneConversation) {
  const std::string model = "conformance/goldens/data/llava_next_336";
  const std::string image = "models/image/testdata/landscape.jpg";
  const std::string printed = JoinPath(MakeScratchDirectory(), "printed");
  const std::string command = absl::StrCat(
      R"(printf 'What is this?\nWhy?\n' | tools/examples/chat )", model, " ", image, " >", printed);
  // NOLINTNEXTLINE(bugprone-command-processor): the test pipes turns in, as users do.
  ASSERT_EQ(std::system(command.c_str()), 0);

  ASSERT_OK_AND_ASSIGN(Session session, Session::Open(model, {.device = SimulatorPlugin()}));
  ASSERT_OK_AND_ASSIGN(const auto first,
                       session.Chat({.text = "What is this?", .images = {image}}));
  ASSERT_OK_AND_ASSIGN(const auto second, session.Chat({.text = "Why?"}));
  EXPECT_EQ(ReadFile(printed, 1 << 20).value(), first.text + "\n" + second.text + "\n");
}

}  // namespace
}  // namespace npukit
