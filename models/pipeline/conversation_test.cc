#include "models/pipeline/conversation.h"

#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"

namespace npukit {

namespace {

absl::StatusOr<Prompt> Read(std::string_view messages) {
  return ReadConversation(Json::Parse(messages).value(), {});
}

TEST(ConversationTest, ToolCallsBecomeWhatTemplatesExpect) {
  ASSERT_OK_AND_ASSIGN(const Prompt prompt, Read(R"([{"role": "developer", "content": "Be brief."},
      {"role": "assistant", "content": null, "refusal": null, "tool_calls":
       [{"id": "1", "function": {"name": "add", "arguments": "{\"a\": 2}"}}]}])"));
  EXPECT_EQ(prompt.history[0]["role"].as_string(), "system");
  EXPECT_EQ(prompt.history[1].Dump(),
            Json::Parse(R"({"role": "assistant", "content": "", "tool_calls":
                [{"id": "1", "function": {"name": "add", "arguments": {"a": 2}}}]})")
                ->Dump());
}

TEST(ConversationTest, OnlyAFileMayNameAPath) {
  const std::string folder = MakeScratchDirectory();
  const std::string messages = R"([{"role": "user", "content": [
      {"type": "image_url", "image_url": {"url": "data:image/png;base64,YWJj"}},
      {"type": "image_url", "image_url": {"url": "a.png"}}]}])";
  ASSERT_OK(WriteFile(JoinPath(folder, "a.png"), "def"));
  ASSERT_OK(WriteFile(JoinPath(folder, "chat.json"), messages));
  ASSERT_OK_AND_ASSIGN(const Prompt prompt, LoadConversation(JoinPath(folder, "chat.json")));
  EXPECT_THAT(prompt.image_bytes, testing::ElementsAre("abc", "def"));
  EXPECT_ERROR(Read(messages), "must be a data URL");
}

TEST(ConversationTest, NamesTheFaultyMessage) {
  EXPECT_ERROR(Read("[]"), "at least one");
  EXPECT_ERROR(Read(R"([{"role": "user", "content": "a"}, {"role": "robot"}])"), "[1]: `role`");
  EXPECT_ERROR(Read(R"([{"role": "user"}])"), "`content`");
  EXPECT_ERROR(Read(R"([{"role": "user", "content": [{"type": "input_audio"}]}])"), "input_audio");
}

}  // namespace

}  // namespace npukit
