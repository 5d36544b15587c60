#include "models/text/jinja/lexer.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "models/text/unicode.h"
#include "sdk/base/status.h"
#include "sdk/base/utf8.h"

namespace npukit::jinja {
namespace {

using Kind = Token::Kind;

// Names are limited because looking one up counts as a single step, however long it is.
constexpr size_t kMaxNameBytes = 256;

class Lexer {
 public:
  explicit Lexer(std::string_view source) : rest_(source) {}

  absl::StatusOr<std::vector<Token>> Run() {
    while (!rest_.empty()) {
      ReadText();
      if (!rest_.empty()) NPUKIT_RETURN_IF_ERROR(TagSize(0, "raw") > 0 ? ReadRaw() : ReadTag());
    }
    Emit(Kind::kEnd, "");
    return std::move(tokens_);
  }

 private:
  char Peek(size_t offset = 0) const { return offset < rest_.size() ? rest_[offset] : '\0'; }

  std::string_view Take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    line_ += static_cast<int>(std::ranges::count(taken, '\n'));
    if (!taken.empty()) at_line_start_ = taken.back() == '\n';
    return taken;
  }

  void SkipWhitespace() { Take(rest_.size() - text::StripLeadingWhitespace(rest_).size()); }

  void Emit(Kind kind, std::string_view text) {
    tokens_.push_back({.kind = kind, .text = std::string(text), .line = line_});
  }

  void ReadText() {
    size_t size = 0;
    while (size < rest_.size() &&
           (Peek(size) != '{' || !absl::StrContains("{%#", Peek(size + 1)))) {
      ++size;
    }
    TakeText(size);
  }

  // Takes the text before a tag, without the white space that the tag strips.
  void TakeText(size_t size) {
    const bool starts_line = at_line_start_;
    std::string_view body = Take(size);
    if (Peek(2) == '-') {
      body = text::StripTrailingWhitespace(body);
    } else if (!rest_.empty() && Peek(1) != '{' && Peek(2) != '+') {
      const size_t last_line = body.rfind('\n') + 1;
      if ((last_line > 0 || starts_line) &&
          text::StripLeadingWhitespace(body.substr(last_line)).empty()) {
        body = body.substr(0, last_line);
      }
    }
    if (!body.empty()) Emit(Kind::kText, body);
  }

  // Consumes `closer`, with its sign and the white space that goes with it, if it comes next.
  bool TakeCloser(std::string_view closer) {
    const bool trims = closer != "}}";
    const char sign = Peek() == '-' || (Peek() == '+' && trims) ? Peek() : '\0';
    const size_t start = sign == '\0' ? 0 : 1;
    if (rest_.substr(start, 2) != closer) return false;
    if (closer != "#}") Emit(Kind::kSymbol, closer);
    Take(start + 2);
    if (sign == '-') SkipWhitespace();
    if (sign == '\0' && trims && Peek() == '\n') Take(1);
    return true;
  }

  // The size of the tag at `offset` up to its closer, if it holds `name` and nothing else, or 0.
  size_t TagSize(size_t offset, std::string_view name) const {
    std::string_view tag = rest_.substr(offset);
    if (!absl::ConsumePrefix(&tag, "{%")) return 0;
    if (tag.starts_with('-') || tag.starts_with('+')) tag.remove_prefix(1);
    tag = text::StripLeadingWhitespace(tag);
    if (!absl::ConsumePrefix(&tag, name)) return 0;
    tag = text::StripLeadingWhitespace(tag);
    const bool closes = tag.starts_with("%}") || tag.starts_with("-%}") || tag.starts_with("+%}");
    return closes ? rest_.size() - offset - tag.size() : 0;
  }

  absl::Status ReadRaw() {
    const int line = line_;
    Take(TagSize(0, "raw"));
    // Unlike other tags, this one keeps the line break after it.
    if (Take(Peek() == '%' ? 2 : 3).starts_with('-')) SkipWhitespace();
    size_t end = rest_.find("{%");
    while (end != std::string_view::npos && TagSize(end, "endraw") == 0)
      end = rest_.find("{%", end + 1);
    if (end == std::string_view::npos)
      return InvalidArgument("line ", line, ": `raw` is never closed by `endraw`");
    TakeText(end);
    Take(TagSize(0, "endraw"));
    TakeCloser("%}");
    tokens_.pop_back();
    return absl::OkStatus();
  }

  absl::Status ReadTag() {
    const int line = line_;
    const std::string_view opener = Take(2);
    const std::string closer = {opener[1] == '{' ? '}' : opener[1], '}'};
    if (Peek() == '-' || Peek() == '+') Take(1);
    if (opener != "{#") Emit(Kind::kSymbol, opener);
    open_braces_ = 0;
    for (SkipWhitespace(); !rest_.empty(); SkipWhitespace()) {
      if (open_braces_ <= 0 && TakeCloser(closer)) return absl::OkStatus();
      if (opener == "{#") {
        Take(text::FirstCharacter(rest_).size);
      } else {
        NPUKIT_RETURN_IF_ERROR(ReadToken());
      }
    }
    return InvalidArgument("line ", line, ": `", opener, "` is never closed by `", closer, "`");
  }

  size_t SkipDigits(size_t at) const {
    while (absl::ascii_isdigit(Peek(at)) || Peek(at) == '_') ++at;
    return at;
  }

  size_t NumberSize() const {
    size_t size = SkipDigits(0);
    // In `pairs.0.1` the numbers are indices.
    if (tokens_.back().kind == Kind::kSymbol && tokens_.back().text == ".") return size;
    if (Peek(size) == '.' && absl::ascii_isdigit(Peek(size + 1))) size = SkipDigits(size + 1);
    if (absl::ascii_tolower(Peek(size)) != 'e') return size;
    const size_t digits = size + (Peek(size + 1) == '-' || Peek(size + 1) == '+' ? 2 : 1);
    return absl::ascii_isdigit(Peek(digits)) ? SkipDigits(digits) : size;
  }

  absl::Status ReadToken() {
    const char first = Peek();
    if (first == '"' || first == '\'') return ReadString();
    if (absl::ascii_isdigit(first)) {
      Emit(Kind::kNumber, absl::StrReplaceAll(Take(NumberSize()), {{"_", ""}}));
    } else if (absl::ascii_isalpha(first) || first == '_') {
      size_t size = 1;
      while (absl::ascii_isalnum(Peek(size)) || Peek(size) == '_') ++size;
      if (size > kMaxNameBytes) {
        return InvalidArgument("line ", line_, ": a name is longer than ", kMaxNameBytes, " bytes");
      }
      Emit(Kind::kName, Take(size));
    } else if ((absl::StrContains("=!<>", first) && Peek(1) == '=') ||
               (absl::StrContains("*/", first) && Peek(1) == first)) {
      Emit(Kind::kSymbol, Take(2));
    } else {
      open_braces_ += (first == '{' ? 1 : 0) - (first == '}' ? 1 : 0);
      Emit(Kind::kSymbol, Take(text::FirstCharacter(rest_).size));
    }
    return absl::OkStatus();
  }

  absl::Status ReadString() {
    const int line = line_;
    const char quote = Take(1).front();
    std::string value;
    while (Peek() != quote) {
      if (rest_.empty()) return InvalidArgument("line ", line, ": a string is never closed");
      const char next = Take(1).front();
      if (next == '\\') {
        NPUKIT_RETURN_IF_ERROR(ReadEscape(value));
      } else {
        value += next;
      }
    }
    Take(1);
    Emit(Kind::kString, value);
    return absl::OkStatus();
  }

  // Python's escapes. One that Python does not know keeps its backslash.
  absl::Status ReadEscape(std::string& value) {
    constexpr std::string_view kLetters = "abfnrtv\\'\"";
    constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\'\"";
    uint32_t code = 0;
    if (const size_t letter = kLetters.find(Peek()); letter != std::string_view::npos) {
      Take(1);
      value += kMeanings[letter];
    } else if (Peek() == '\n') {
      Take(1);
    } else if (Peek() >= '0' && Peek() <= '7') {
      const std::string_view digits = rest_.substr(0, 3);
      Take(std::from_chars(digits.begin(), digits.end(), code, 8).ptr - digits.begin());
      AppendUtf8(code, value);
    } else if (const size_t form = std::string_view("xuU").find(Peek()); form != rest_.npos) {
      const size_t size = size_t{2} << form;
      const std::string_view digits = Take(size + 1).substr(1);
      if (std::from_chars(digits.begin(), digits.end(), code, 16).ptr - digits.begin() != size ||
          code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) {
        return InvalidArgument("line ", line_, ": an escape in a string is not a character");
      }
      AppendUtf8(code, value);
    } else {
      value += '\\';
    }
    return absl::OkStatus();
  }

  std::string_view rest_;
  int line_ = 1;
  bool at_line_start_ = true;
  int open_braces_ = 0;
  std::vector<Token> tokens_;
};

}  // namespace

absl::StatusOr<std::vector<Token>> Lex(std::string_view source) {
  NPUKIT_RETURN_IF_ERROR(text::CheckUtf8(source));
  const std::string unix_text = absl::StrReplaceAll(source, {{"\r\n", "\n"}, {"\r", "\n"}});
  return Lexer(absl::StripSuffix(unix_text, "\n")).Run();
}

}  // namespace npukit::jinja
