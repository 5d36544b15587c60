#include "tools/server/tool_calls.h"

#include <algorithm>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "sdk/base/json.h"

namespace npukit::server {

namespace {

constexpr std::string_view kOpen = "<tool_call>";
constexpr std::string_view kClose = "</tool_call>";

}  // namespace

std::string ToolCallParser::Push(std::string_view piece) {
  if (names_.empty()) return std::string(piece);
  held_ += piece;
  const std::string_view start = absl::StripLeadingAsciiWhitespace(held_);
  if (!has_passed_text_ && (start.empty() || start[0] == '{' || start[0] == '[')) return "";
  // Up to a tag, or to what may become one.
  size_t end = held_.find('<');
  while (end != std::string::npos &&
         !kOpen.starts_with(std::string_view(held_).substr(end, kOpen.size())))
    end = held_.find('<', end + 1);
  std::string text = held_.substr(0, end);
  held_.erase(0, end);
  has_passed_text_ |= !text.empty();
  return text;
}

bool ToolCallParser::AddCalls(std::string_view text) {
  const Json json = Json::Parse(text).value_or(Json());
  std::vector<ToolCall> calls;
  for (const Json& call : json.is_array() ? std::span(json.items()) : std::span(&json, 1)) {
    const Json& arguments = call[call.contains("parameters") ? "parameters" : "arguments"];
    if (std::ranges::count(names_, call["name"].as_string()) == 0) return false;
    calls.push_back({call["name"].as_string(), arguments.is_string() ? arguments.as_string()
                                               : arguments.is_null() ? "{}"
                                                                     : arguments.Dump()});
  }
  calls_.insert(calls_.end(), calls.begin(), calls.end());
  return !calls.empty();
}

std::string ToolCallParser::Finish() {
  if (!has_passed_text_ && AddCalls(held_)) return "";
  std::string text;
  std::string_view rest = held_;
  for (size_t open = rest.find(kOpen); open != std::string_view::npos; open = rest.find(kOpen)) {
    const size_t close = std::min(rest.find(kClose, open), rest.size());
    const size_t end = std::min(close + kClose.size(), rest.size());
    text +=
        rest.substr(0, AddCalls(rest.substr(0, close).substr(open + kOpen.size())) ? open : end);
    rest.remove_prefix(end);
  }
  text += rest;
  return !calls_.empty() && absl::StripAsciiWhitespace(text).empty() ? "" : text;
}

}  // namespace npukit::server
