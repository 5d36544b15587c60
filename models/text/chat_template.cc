#include "models/text/chat_template.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "models/text/jinja/interpreter.h"
#include "models/text/jinja/parser.h"
#include "models/text/tokenizer_config.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

constexpr int64_t kMaxTemplateBytes = 1 << 20;

struct Source {
  std::string origin;  // For errors.
  std::string text;
};

using Sources = std::map<std::string, Source>;  // By name.

// `chat_template` is one template, a list of {"name", "template"}, or an object of them by name.
absl::StatusOr<Sources> ReadMember(const std::string& path) {
  NPUKIT_ASSIGN_OR_RETURN(const Settings file, Settings::LoadOptional(path));
  const Json& member = file.json()["chat_template"];
  const std::string origin = absl::StrCat(path, ": chat_template");
  Sources sources;
  if (!member.is_null() && !member.is_array() && !member.is_object()) {
    sources["default"] = {.origin = origin, .text = file.String("chat_template")};
  }
  for (size_t i = 0; i < member.size(); ++i) {
    const Json& entry = member.at(i);
    const std::string& name = member.is_object() ? member.keys()[i] : entry["name"].as_string();
    const Json& text = member.is_object() ? entry : entry["template"];
    if (name.empty() || !text.is_string()) {
      return InvalidArgument(origin, ": entry ", i, " needs a `name` and a `template`");
    }
    sources[name] = {.origin = absl::StrCat(origin, " `", name, "`"), .text = text.as_string()};
  }
  NPUKIT_RETURN_IF_ERROR(file.status());
  std::erase_if(sources, [](const auto& each) { return each.second.text.empty(); });
  return sources;
}

absl::StatusOr<Sources> ReadSources(const std::string& folder) {
  Sources sources;
  for (const auto& [name, file] : {std::pair{"default", "chat_template.jinja"},
                                   {"tool_use", "additional_chat_templates/tool_use.jinja"}}) {
    const std::string path = JoinPath(folder, file);
    if (!IsFile(path)) continue;
    sources[name].origin = path;
    NPUKIT_ASSIGN_OR_RETURN(sources[name].text, ReadTextFile(path, kMaxTemplateBytes));
  }
  // A processor's template comes before the tokenizer's, which may not know images.
  for (const char* file :
       {"chat_template.json", "processor_config.json", "tokenizer_config.json"}) {
    if (!sources.empty()) break;
    NPUKIT_ASSIGN_OR_RETURN(sources, ReadMember(JoinPath(folder, file)));
  }
  if (sources.empty()) {
    return absl::NotFoundError(absl::StrCat(
        folder, " has no chat template: there is no chat_template.jinja, and no `chat_template` ",
        "in chat_template.json, processor_config.json or tokenizer_config.json; give a plain ",
        "prompt, or use the model's instruction-tuned variant"));
  }
  if (!sources.contains("default")) {
    return InvalidArgument(
        folder, " has chat templates named ",
        absl::StrJoin(sources, ", ", [](std::string* out, auto& each) { *out += each.first; }),
        "; name one of them `default`");
  }
  return sources;
}

Json TextParts(const Json& text) {
  return Json::Array({Json::Object({{"type", "text"}, {"text", text}})});
}

bool HasParts(const Json& content) {
  return content.is_array() && std::ranges::all_of(content.items(), [](const Json& part) {
           return part["type"].is_string();
         });
}

absl::Status CheckMessage(const Json& message) {
  if (!message["role"].is_string()) {
    return InvalidArgument(R"(it needs a `role`, as in {"role": "user", "content": "Hello"})");
  }
  const Json& content = message["content"];
  if (content.is_string() || (content.is_null() && message["role"] == "assistant")) {
    return absl::OkStatus();  // A turn of tool calls may have no content.
  }
  if (HasParts(content) || message["role"] == "tool" || message["role"] == "ipython") {
    return absl::OkStatus();  // A tool's result may be any data.
  }
  return InvalidArgument("its `content` must be a string, or a list of parts that have a `type`");
}

// One parsed template.
class Program {
 public:
  static absl::StatusOr<Program> Parse(const Source& source, const Json& globals) {
    if (std::ssize(source.text) > kMaxTemplateBytes) {
      return InvalidArgument(source.origin, " is longer than ", kMaxTemplateBytes, " bytes");
    }
    Program program;
    program.origin_ = source.origin;
    NPUKIT_ASSIGN_OR_RETURN(program.root_, WithContext(jinja::Parse(source.text), source.origin));
    const bool takes_strings = program.ShowsText(kProbe, globals);
    const bool takes_parts = program.ShowsText(TextParts(kProbe), globals);
    program.needs_strings_ = takes_strings && !takes_parts;
    program.needs_parts_ = takes_parts && !takes_strings;
    return program;
  }

  absl::StatusOr<std::string> Render(const Json& messages, Json variables) const {
    Json adapted = Json::Array();
    for (const Json& message : messages.items()) {
      NPUKIT_ASSIGN_OR_RETURN(
          Json next, WithContext(Adapt(message), absl::StrCat("message ", adapted.size() + 1)));
      adapted.Append(std::move(next));
    }
    variables.Set("messages", std::move(adapted));
    return WithContext(jinja::Render(root_, variables), origin_);
  }

 private:
  static constexpr std::string_view kProbe = "probe0text";

  // Given the wrong form of content, a template fails, drops the text or prints Python's brackets.
  bool ShowsText(const Json& content, Json variables) const {
    variables.Set("messages",
                  Json::Array({Json::Object({{"role", "user"}, {"content", content}})}));
    const std::string prompt = jinja::Render(root_, variables).value_or("");
    return absl::StrContains(prompt, kProbe) &&
           !absl::StrContains(prompt, absl::StrCat(kProbe, "'}]")) &&
           !absl::StrContains(prompt, absl::StrCat(kProbe, "\"}]"));
  }

  absl::StatusOr<Json> Adapt(Json message) const {
    NPUKIT_RETURN_IF_ERROR(CheckMessage(message));
    const Json content = message["content"];
    if (content.is_string() && needs_parts_) message.Set("content", TextParts(content));
    if (!needs_strings_ || !HasParts(content)) return message;
    std::string text;
    for (const Json& part : content.items()) {
      if (part["type"] != "text" || !part["text"].is_string()) {
        return InvalidArgument("it has a part of type ", part["type"].Dump(), ", and ", origin_,
                               R"( takes only {"type": "text", "text": "..."})");
      }
      text += part["text"].as_string();
    }
    message.Set("content", text);
    return message;
  }

  std::string origin_;
  jinja::Node root_;
  bool needs_strings_ = false;
  bool needs_parts_ = false;
};

}  // namespace

struct ChatTemplate::Impl {
  Json globals;
  Program standard;
  // A fault in this one matters only to those who pass tools.
  std::optional<absl::StatusOr<Program>> tool_use;
};

ChatTemplate::ChatTemplate(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

absl::StatusOr<ChatTemplate> ChatTemplate::Load(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const auto config, text::TokenizerConfig::Load(folder));
  NPUKIT_ASSIGN_OR_RETURN(const Sources sources, ReadSources(folder));
  Impl impl = {.globals = Json::Object(
                   {{"tools", Json()}, {"documents", Json()}, {"add_generation_prompt", true}})};
  for (const auto& [name, token] : config.named) impl.globals.Set(name, token.content);
  NPUKIT_ASSIGN_OR_RETURN(impl.standard, Program::Parse(sources.at("default"), impl.globals));
  if (sources.contains("tool_use")) {
    impl.tool_use = Program::Parse(sources.at("tool_use"), impl.globals);
  }
  return ChatTemplate(std::make_shared<const Impl>(std::move(impl)));
}

absl::StatusOr<std::string> ChatTemplate::Render(const Json& messages,
                                                 const ChatOptions& options) const {
  if (!messages.is_array() || messages.size() == 0) {
    return InvalidArgument("the messages must be a list of at least one ",
                           R"({"role": ..., "content": ...})");
  }
  if (!options.variables.is_null() && !options.variables.is_object()) {
    return InvalidArgument("the variables of a chat template must be a JSON object");
  }
  Json variables = impl_->globals;
  variables.Set("add_generation_prompt", options.add_generation_prompt);
  for (size_t i = 0; i < options.variables.size(); ++i) {
    variables.Set(options.variables.keys()[i], options.variables.at(i));
  }
  const std::optional<absl::StatusOr<Program>>& tool_use = impl_->tool_use;
  if (variables["tools"].is_null() || !tool_use) {
    return impl_->standard.Render(messages, std::move(variables));
  }
  NPUKIT_RETURN_IF_ERROR(tool_use->status());
  return (*tool_use)->Render(messages, std::move(variables));
}

}  // namespace npukit
