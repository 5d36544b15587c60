#include "sdk/base/json.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>

#include "absl/strings/ascii.h"
#include "nlohmann/json.hpp"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

using Library = nlohmann::ordered_json;

// Values are counted, since one that is two bytes of text takes about 100 bytes of memory. For
// scale, Gemma 3's tokenizer.json has under two million.
constexpr int64_t kMaxValues = 1 << 23;

// Python writes these bare words, which JSON lacks. Each is swapped for a number that the reader
// knows by its spelling.
struct PythonWord {
  std::string_view word;
  std::string_view stand_in;
  double value;
};
constexpr std::array<PythonWord, 3> kPythonWords = {{
    {"-Infinity", "-0.0E-0001", -std::numeric_limits<double>::infinity()},
    {"Infinity", "0.0E-0001", std::numeric_limits<double>::infinity()},
    {"NaN", "0.0E-0002", std::numeric_limits<double>::quiet_NaN()},
}};

// The length of the string or comment at the start of `text`, or 0.
size_t OpaqueLength(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  if (!text.starts_with('"')) return 0;
  size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

// One look at a text before the parser's, which spends no memory on a text that is too large.
struct Survey {
  explicit Survey(std::string_view text) {
    size_t comma = std::string_view::npos;
    for (size_t at = 0; at < text.size() && values <= kMaxValues;) {
      const char next = text[at];
      size_t length = next == '"' || next == '/' ? OpaqueLength(text.substr(at)) : 0;
      if (next == ',' || next == '[' || next == '{') ++values;
      if ((next == ']' || next == '}') && comma != std::string_view::npos)
        Replace(text, comma, 1, " ");
      if (next != '/' && !absl::ascii_isspace(next))
        comma = next == ',' ? at : std::string_view::npos;
      for (const PythonWord& word : kPythonWords) {
        if (next != word.word.front() || !text.substr(at).starts_with(word.word)) continue;
        length = word.word.size();
        Replace(text, at, length, word.stand_in);
      }
      at += std::max<size_t>(length, 1);
    }
    if (copied > 0) strict += text.substr(copied);
  }

  void Replace(std::string_view text, size_t at, size_t length, std::string_view replacement) {
    absl::StrAppend(&strict, text.substr(copied, at - copied), replacement);
    copied = at + length;
  }

  // The commas and opening brackets.
  int64_t values = 0;
  // The text with stand-ins for Python's words, and spaces for trailing commas. Empty if it has
  // neither.
  std::string strict;
  size_t copied = 0;
};

Library ToLibrary(const Json& value) {
  switch (value.kind()) {
    case Json::Kind::kNull:
      return nullptr;
    case Json::Kind::kBool:
      return value.as_bool();
    case Json::Kind::kInt:
      return value.as_int();
    case Json::Kind::kFloat:
      return value.as_double();
    case Json::Kind::kString:
      return value.as_string();
    case Json::Kind::kArray:
    case Json::Kind::kObject:
      break;
  }
  if (value.is_array()) {
    Library::array_t items;
    items.reserve(value.size());
    for (const Json& item : value.items()) items.push_back(ToLibrary(item));
    return items;
  }
  // The library would look through all the earlier keys for each one.
  std::map<std::string_view, size_t> places;
  Library::object_t members;
  members.reserve(value.size());
  for (size_t i = 0; i < value.size(); ++i) {
    const auto [place, is_new] = places.try_emplace(value.keys()[i], members.size());
    if (is_new) members.emplace_back(value.keys()[i], nullptr);
    (members.begin() + place->second)->second = ToLibrary(value.at(i));
  }
  return members;
}

const Json& Null() {
  static const Json* const null = new Json();
  return *null;
}

}  // namespace

// Builds a Json from the parser's events.
class JsonReader final : public Library::json_sax_t {
 public:
  absl::StatusOr<Json> Read(std::string_view text) {
    if (!Library::sax_parse(text, this, nlohmann::detail::input_format_t::json, /*strict=*/true,
                            /*ignore_comments=*/true)) {
      return InvalidArgument(error_);
    }
    return std::move(root_);
  }

  bool null() override { return Add(Json()); }
  bool boolean(bool value) override { return Add(value); }
  bool number_integer(int64_t value) override { return Add(value); }
  bool number_unsigned(uint64_t value) override {
    return std::in_range<int64_t>(value) ? Add(value) : Add(static_cast<double>(value));
  }
  bool number_float(double value, const std::string& spelling) override {
    for (const PythonWord& word : kPythonWords) {
      if (spelling == word.stand_in) return Add(word.value);
    }
    return Add(value);
  }
  bool string(std::string& value) override { return Add(std::move(value)); }
  bool binary(binary_t& value) override { return false; }
  bool key(std::string& value) override {
    open_.back().keys_.push_back(std::move(value));
    return true;
  }
  bool start_object(size_t size) override { return Open(Json::Object()); }
  bool start_array(size_t size) override { return Open(Json::Array()); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }
  bool parse_error(size_t position, const std::string& token,
                   const nlohmann::detail::exception& error) override {
    const std::string_view message = error.what();
    error_ = absl::StrCat("not valid JSON: ", message.substr(message.find("] ") + 2, 300));
    return false;
  }

 private:
  bool Add(Json value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else {
      open_.back().items_.push_back(std::move(value));
    }
    return true;
  }

  bool Open(Json container) {
    if (std::ssize(open_) == kMaxJsonDepth) {
      error_ = absl::StrCat("JSON is nested deeper than the limit of ", kMaxJsonDepth, " levels");
      return false;
    }
    open_.push_back(std::move(container));
    return true;
  }

  bool Close() {
    Json container = std::move(open_.back());
    open_.pop_back();
    return Add(std::move(container));
  }

  std::vector<Json> open_;
  Json root_;
  std::string error_;
};

absl::StatusOr<Json> Json::Parse(std::string_view text) {
  if (std::ssize(text) > kMaxJsonBytes) {
    return InvalidArgument("JSON is larger than the limit of ", kMaxJsonBytes, " bytes");
  }
  const Survey survey(text);
  if (survey.values > kMaxValues) {
    return InvalidArgument("JSON has more than the limit of ", kMaxValues, " values");
  }
  return JsonReader().Read(survey.strict.empty() ? text : survey.strict);
}

absl::StatusOr<Json> Json::Load(const std::string& path) {
  NPUKIT_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kMaxJsonBytes));
  return WithContext(Parse(text), path);
}

Json Json::Array(std::vector<Json> items) {
  Json array;
  array.kind_ = Kind::kArray;
  array.items_ = std::move(items);
  return array;
}

Json Json::Object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json object;
  object.kind_ = Kind::kObject;
  for (const auto& [key, value] : members) object.Set(key, value);
  return object;
}

const Json& Json::operator[](std::string_view key) const {
  for (size_t i = keys_.size(); i-- > 0;) {
    if (keys_[i] == key) return items_[i];
  }
  return Null();
}

const Json& Json::at(size_t index) const { return index < items_.size() ? items_[index] : Null(); }

bool Json::contains(std::string_view key) const { return &(*this)[key] != &Null(); }

void Json::Set(std::string_view key, Json value) {
  if (!is_object()) *this = Object();
  if (contains(key)) {
    items_[&(*this)[key] - items_.data()] = std::move(value);
    return;
  }
  keys_.emplace_back(key);
  items_.push_back(std::move(value));
}

void Json::Append(Json value) {
  if (!is_array()) *this = Array();
  items_.push_back(std::move(value));
}

std::string Json::Dump(int indent) const {
  return ToLibrary(*this).dump(indent, ' ', /*ensure_ascii=*/false,
                               Library::error_handler_t::replace);
}

bool Json::operator==(const Json& other) const = default;

}  // namespace npukit
