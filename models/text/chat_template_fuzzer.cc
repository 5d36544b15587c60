// An input is a template, or a folder that holds one and perhaps the conversation to render.
#include "models/text/chat_template.h"
#include "sdk/base/json.h"
#include "sdk/base/status.h"
#include "tools/dev/fuzzing/folder.h"
#include "tools/dev/fuzzing/fuzzer.h"

namespace npukit::fuzzing {
namespace {

constexpr std::string_view kMessages = R"([
  {"role": "system", "content": "Be brief."},
  {"role": "user", "content": " Añb 語\n"},
  {"role": "assistant", "content": "Yes."},
  {"role": "user", "content": "Why?"}])";

constexpr std::string_view kMessageInParts =
    R"([{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "What?"}]}])";

// The interpreter's test snippets, and the variables that they use.
const Json& Goldens() {
  static const Json* const goldens =
      new Json(Json::Load("models/text/jinja/testdata/goldens.json").value());
  return *goldens;
}

}  // namespace

Corpus MakeCorpus() {
  Corpus corpus{.seeds = Goldens()["snippets"].keys(),
                .source_folders = {"models/text", "models/text/jinja"}};
  for (const auto& [name, contents] : ReadFolder("models/text/testdata/chats")) {
    if (!name.ends_with(".jinja")) continue;
    // Not every template takes both forms of content.
    for (const std::string_view messages : {kMessages, kMessageInParts}) {
      const std::string seed =
          Pack({{"chat_template.jinja", contents}, {"messages", std::string(messages)}});
      if (Exercise(seed).ok()) corpus.seeds.push_back(seed);
    }
  }
  corpus.seeds.push_back(Pack({{"messages", std::string(kMessages)}, {"tokenizer_config.json", R"({
    "bos_token": {"content": "<s>"},
    "chat_template": [{"name": "default", "template": "{{ bos_token ~ messages[1].content }}"},
                      {"name": "tool_use", "template": "{{ tools | tojson(indent=2) }}"}]})"}}));
  return corpus;
}

absl::Status Exercise(std::string_view input) {
  Files files = Unpack(input);
  if (files.empty()) files["chat_template.jinja"] = input;
  const auto given = files.extract("messages");
  NPUKIT_ASSIGN_OR_RETURN(const ChatTemplate chat, ChatTemplate::Load(WriteFolder(files)));
  NPUKIT_ASSIGN_OR_RETURN(const Json messages, Json::Parse(given ? given.mapped() : kMessages));
  Json variables = Goldens()["variables"];
  if (input.size() % 2 == 0) variables.Set("tools", Json::Array({variables["tool"]}));
  return chat.Render(messages, {.variables = variables}).status();
}

}  // namespace npukit::fuzzing
