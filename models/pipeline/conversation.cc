#include "models/pipeline/conversation.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "models/image/decode.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit {

namespace {

absl::StatusOr<std::string> ReadImage(const Json& part, const std::string* folder) {
  std::string_view url;
  for (const Json* place : {&part["image_url"]["url"], &part["image_url"], &part["image"],
                            &part["url"], &part["path"]}) {
    if (place->is_string()) url = place->as_string();
  }
  if (absl::StartsWithIgnoreCase(url, "data:")) {
    const size_t comma = url.find(',');
    std::string bytes;
    if (comma == std::string_view::npos || !url.substr(0, comma).ends_with(";base64") ||
        !absl::Base64Unescape(url.substr(comma + 1), &bytes)) {
      return InvalidArgument("`image_url` is not of the form data:TYPE;base64,DATA");
    }
    return bytes;
  }
  if (folder == nullptr || url.empty() || absl::StrContains(url, "://")) {
    return InvalidArgument("`image_url` must be a data URL", folder == nullptr ? "" : " or a path",
                           "; nothing is fetched");
  }
  return ReadFile(std::filesystem::path(*folder) / url, kMaxImageFileBytes);
}

absl::StatusOr<Json> ReadContent(const Json& content, const std::string* folder, Prompt& prompt) {
  if (content.is_string()) return content;
  if (!content.is_array()) return InvalidArgument("`content` must be a string or a list of parts");
  Json parts = Json::Array();
  for (const Json& part : content.items()) {
    if (part["type"] == "text") {
      if (!part["text"].is_string()) return InvalidArgument("a part's `text` must be a string");
      parts.Append(Json::Object({{"type", "text"}, {"text", part["text"]}}));
    } else if (part["type"] == "image_url" || part["type"] == "image") {
      if (prompt.image_bytes.size() == kMaxConversationImages)
        return InvalidArgument("there are more than ", kMaxConversationImages, " images");
      NPUKIT_ASSIGN_OR_RETURN(prompt.image_bytes.emplace_back(), ReadImage(part, folder));
      parts.Append(Json::Object({{"type", "image"}}));
    } else {
      return Unsupported("a part of `type` ", part["type"].Dump().substr(0, 64),
                         " is not implemented; it must be text or image_url");
    }
  }
  return parts;
}

// The API gives a call's arguments as text, and templates expect an object.
absl::StatusOr<Json> ReadToolCalls(const Json& calls) {
  if (!calls.is_array()) return InvalidArgument("`tool_calls` must be a list");
  Json read = Json::Array();
  for (Json call : calls.items()) {
    Json function = call["function"];
    if (!function["name"].is_string())
      return InvalidArgument("each of `tool_calls` needs a `function` with a `name`");
    if (function["arguments"].is_string()) {
      const std::string& text = function["arguments"].as_string();
      NPUKIT_ASSIGN_OR_RETURN(Json arguments,
                              WithContext(Json::Parse(text.empty() ? "{}" : text), "`arguments`"));
      function.Set("arguments", std::move(arguments));
    }
    call.Set("function", std::move(function));
    read.Append(std::move(call));
  }
  return read;
}

absl::StatusOr<Json> ReadMessage(const Json& given, const std::string* folder, Prompt& prompt) {
  constexpr std::array kRoles = {"system", "developer", "user", "assistant", "tool"};
  const std::string& role = given["role"].as_string();
  if (std::ranges::count(kRoles, role) == 0)
    return InvalidArgument("`role` must be system, developer, user, assistant or tool");
  // Templates test whether a member is there, so nulls are left out.
  Json message = Json::Object({{"role", role == "developer" ? "system" : role}, {"content", ""}});
  for (const char* key : {"name", "tool_call_id", "reasoning_content"}) {
    if (given[key].is_string()) message.Set(key, given[key]);
  }
  if (role != "assistant" || !given["content"].is_null()) {
    NPUKIT_ASSIGN_OR_RETURN(Json content, ReadContent(given["content"], folder, prompt));
    message.Set("content", std::move(content));
  }
  if (!given["tool_calls"].is_null() && given["tool_calls"] != Json::Array()) {
    NPUKIT_ASSIGN_OR_RETURN(Json calls, ReadToolCalls(given["tool_calls"]));
    message.Set("tool_calls", std::move(calls));
  }
  return message;
}

}  // namespace

absl::StatusOr<Prompt> ReadConversation(const Json& messages, const Json& tools,
                                        const std::string* folder) {
  if (!messages.is_array() || messages.size() == 0)
    return InvalidArgument("`messages` must be a list of at least one message");
  Prompt prompt{.chat = true, .history_is_whole = true, .chat_variables = Json::Object()};
  for (size_t i = 0; i < messages.size(); ++i) {
    NPUKIT_ASSIGN_OR_RETURN(Json message, WithContext(ReadMessage(messages.at(i), folder, prompt),
                                                      absl::StrCat("`messages`[", i, "]")));
    prompt.history.push_back(std::move(message));
  }
  const auto is_function = [](const Json& tool) {
    return tool["type"] == "function" && tool["function"]["name"].is_string();
  };
  if (!tools.is_null() && (!tools.is_array() || !std::ranges::all_of(tools.items(), is_function)))
    return InvalidArgument(
        R"(`tools` must be a list of {"type": "function", "function": {"name": ...}})");
  if (tools.size() > 0) prompt.chat_variables.Set("tools", tools);
  return prompt;
}

absl::StatusOr<Prompt> LoadConversation(const std::string& path) {
  NPUKIT_ASSIGN_OR_RETURN(const Json file, Json::Load(path));
  for (const std::string& key : file.keys()) {
    if (key != "messages" && key != "tools" && key != "model")
      return Unsupported(path, ": `", key,
                         "` is not read; the file may have `messages` and `tools`");
  }
  const std::string folder = std::filesystem::path(path).parent_path();
  return WithContext(
      ReadConversation(file.is_array() ? file : file["messages"], file["tools"], &folder), path);
}

}  // namespace npukit
