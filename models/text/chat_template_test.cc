#include "models/text/chat_template.h"

#include <filesystem>
#include <map>

#include "models/text/goldens.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

using Files = std::map<std::string, std::string>;

constexpr std::string_view kHello = R"([{"role": "user", "content": "Hi there"}])";
constexpr std::string_view kHelloInParts = R"([{"role": "user", "content": [
    {"type": "text", "text": "Hi "}, {"type": "text", "text": "there"}]}])";

std::string Read(std::string_view name) {
  return ReadFile(JoinPath("models/text/testdata", name), kMaxJsonBytes).value();
}

std::string MakeFolder(const Files& files) {
  std::string folder = MakeScratchDirectory();
  for (const auto& [name, contents] : files) {
    const std::filesystem::path path = JoinPath(folder, name);
    std::filesystem::create_directories(path.parent_path());
    EXPECT_OK(WriteFile(path, contents));
  }
  return folder;
}

absl::StatusOr<std::string> Render(const Files& files, std::string_view messages = kHello,
                                   const ChatOptions& options = {}) {
  NPUKIT_ASSIGN_OR_RETURN(const ChatTemplate chat, ChatTemplate::Load(MakeFolder(files)));
  return chat.Render(Json::Parse(messages).value(), options);
}

Files Only(const std::string& source) { return {{"chat_template.jinja", source}}; }

TEST(ChatTemplateTest, MatchesTransformers) {
  const Json templates = text::ChatGoldens()["templates"];
  ASSERT_GE(templates.size(), 4);
  for (const std::string& name : templates.keys()) {
    SCOPED_TRACE(name);
    text::ExpectGoldenChats(
        MakeFolder({{"chat_template.jinja", Read("chats/" + name)},
                    {"tokenizer_config.json", Read("tiny/tokenizer_config.json")}}),
        templates[name]);
  }
}

TEST(ChatTemplateTest, TakesTheFirstFileThatHasATemplate) {
  Files files;
  EXPECT_ERROR(Render(files), "has no chat template");
  for (const std::string name :
       {"tokenizer_config.json", "processor_config.json", "chat_template.json"}) {
    files[name] = Json::Object({{"chat_template", name}}).Dump();
    EXPECT_EQ(Render(files).value(), name);
  }
  files["chat_template.jinja"] = "\xEF\xBB\xBFown\r\nfile\r\n";
  EXPECT_EQ(Render(files).value(), "own\nfile");
}

TEST(ChatTemplateTest, ChoosesAmongNamedTemplates) {
  const ChatOptions tools = {.variables = Json::Object({{"tools", Json::Array()}})};
  for (const Files& files : {
           Files{{"tokenizer_config.json", R"({"chat_template": [
               {"name": "tool_use", "template": "B"}, {"name": "default", "template": "A"}]})"}},
           Files{{"chat_template.jinja", "A"}, {"additional_chat_templates/tool_use.jinja", "B"}},
       }) {
    EXPECT_EQ(Render(files).value(), "A");
    EXPECT_EQ(Render(files, kHello, tools).value(), "B");
  }
  EXPECT_ERROR(Render({{"chat_template.json", R"({"chat_template": {"rag": "C"}})"}}),
               "named rag; name one of them `default`");
  EXPECT_ERROR(Render({{"chat_template.json", R"({"chat_template": [3]})"}}), "entry 0 needs");
}

TEST(ChatTemplateTest, KnowsSpecialTokensHoweverTheyAreSaved) {
  Files files = Only("{{ bos_token }} {{ eos_token }} {{ boi_token }} {{ unk_token is defined }}");
  files["tokenizer_config.json"] = R"({"tokenizer_class": "LlamaTokenizerFast", "unk_token": null,
      "extra_special_tokens": {"boi_token": "<i>"}})";
  files["special_tokens_map.json"] = R"({"eos_token": {"content": "<end>", "lstrip": false}})";
  EXPECT_EQ(Render(files).value(), "<s> <end> <i> False");
}

TEST(ChatTemplateTest, GivesATemplateTheFormOfContentThatItKnows) {
  for (const char* source : {"{{ messages[0].content }}", "{{ '' + messages[0].content }}",
                             "{{ messages[0].content if messages[0].content is string }}",
                             "{% for part in messages[0].content %}{{ part.text }}{% endfor %}"}) {
    EXPECT_EQ(Render(Only(source), kHello).value(), "Hi there") << source;
    EXPECT_EQ(Render(Only(source), kHelloInParts).value(), "Hi there") << source;
  }
  EXPECT_ERROR(Render(Only("{{ messages[0].content }}"),
                      R"([{"role": "user", "content": [{"type": "image"}]}])"),
               R"(message 1: it has a part of type "image")");
}

TEST(ChatTemplateTest, NamesBadInput) {
  EXPECT_ERROR(Render(Only("\n{% call f() %}")), "chat_template.jinja: line 2: the tag `call`");
  EXPECT_ERROR(Render(Only("a"), "[]"), "at least one");
  EXPECT_ERROR(Render(Only("a"), R"(["Hi"])"), "message 1: it needs a `role`");
  EXPECT_ERROR(Render(Only("a"), R"([{"role": "user", "text": "Hi"}])"), "its `content` must be");
  EXPECT_ERROR(Render(Only("a"), R"([{"role": "user", "content": ["Hi"]}])"), "have a `type`");
  EXPECT_ERROR(Render(Only("a"), kHello, {.variables = 3}), "must be a JSON object");
  EXPECT_ERROR(Render(Only("a"), kHello, {.variables = Json::Object({{"x", "\xE9"}})}), "UTF-8");
}

}  // namespace
}  // namespace npukit
