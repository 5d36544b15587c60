#include "models/text/pattern.h"

#include <array>
#include <utility>

#include "models/text/unicode.h"
#include "sdk/base/status.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include "pcre2.h"

namespace npukit::text {
namespace {

std::string ErrorText(int error) {
  std::array<PCRE2_UCHAR, 256> buffer = {};
  pcre2_get_error_message(error, buffer.data(), buffer.size());
  return reinterpret_cast<const char*>(buffer.data());
}

// PCRE2 gives up on a match after ten million steps, but would let it take 20 GB.
pcre2_match_context* MatchLimits() {
  static pcre2_match_context* const limits = [] {
    constexpr uint32_t kMaxHeapKibibytes = 256 << 10;
    pcre2_match_context* const context = pcre2_match_context_create(nullptr);
    pcre2_set_heap_limit(context, kMaxHeapKibibytes);
    return context;
  }();
  return limits;
}

// PCRE2's \s also matches U+180E, which Unicode no longer counts as white space.
std::string ToPcre(std::string_view source) {
  std::string result;
  while (!source.empty()) {
    const std::string_view next = source.substr(0, source.front() == '\\' ? 2 : 1);
    if (next == R"(\s)") {
      result += R"(\p{White_Space})";
    } else if (next == R"(\S)") {
      result += R"(\P{White_Space})";
    } else {
      result += next;
    }
    source.remove_prefix(next.size());
  }
  return result;
}

}  // namespace

struct Pattern::Code {
  std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> compiled;
};

Pattern Pattern::Literal(std::string literal) {
  Pattern pattern;
  pattern.literal_ = std::move(literal);
  return pattern;
}

absl::StatusOr<Pattern> Pattern::Regex(std::string_view source) {
  const std::string translated = ToPcre(source);
  int error = 0;
  PCRE2_SIZE offset = 0;
  pcre2_code* const compiled = pcre2_compile(
      reinterpret_cast<PCRE2_SPTR>(translated.data()), translated.size(),
      PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C, &error, &offset, nullptr);
  if (compiled == nullptr) {
    return InvalidArgument("not a valid regular expression: ", ErrorText(error));
  }
  // Where compiling to machine code fails, matching interprets the pattern.
  pcre2_jit_compile(compiled, PCRE2_JIT_COMPLETE);
  Pattern pattern;
  pattern.code_ = std::make_shared<const Code>(Code{{compiled, &pcre2_code_free}});
  return pattern;
}

absl::StatusOr<Pattern> Pattern::Read(const Settings& step) {
  const Settings pattern = step.Child("pattern");
  const bool is_regex = pattern.Has("Regex");
  const std::string source = pattern.String(is_regex ? "Regex" : "String");
  absl::StatusOr<Pattern> result = is_regex ? Regex(source) : Literal(source);
  if (!result.ok()) pattern.Reject("Regex", result.status().message());
  NPUKIT_RETURN_IF_ERROR(step.status());
  return result;
}

absl::StatusOr<std::vector<Pattern::Match>> Pattern::FindAll(std::string_view text) const {
  std::vector<Match> matches;
  NPUKIT_RETURN_IF_ERROR(ForEach(text, [&](Match match) {
    matches.push_back(match);
    return absl::OkStatus();
  }));
  return matches;
}

absl::Status Pattern::ForEach(std::string_view text,
                              absl::FunctionRef<absl::Status(Match)> visit) const {
  if (text.empty()) return absl::OkStatus();
  if (code_ == nullptr) {
    if (literal_.empty()) return absl::OkStatus();
    for (size_t at = text.find(literal_); at != std::string_view::npos;
         at = text.find(literal_, at + literal_.size())) {
      NPUKIT_RETURN_IF_ERROR(visit({.begin = at, .end = at + literal_.size()}));
    }
    return absl::OkStatus();
  }
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> data(
      pcre2_match_data_create(1, nullptr), &pcre2_match_data_free);
  size_t last_end = std::string_view::npos;
  for (size_t at = 0; at <= text.size();) {
    // PCRE2's own UTF-8 check would read the rest of the text again for every match.
    const auto match = [&](uint32_t options) {
      return pcre2_match(code_->compiled.get(), reinterpret_cast<PCRE2_SPTR>(text.data()),
                         text.size(), at, PCRE2_NO_UTF_CHECK | options, data.get(), MatchLimits());
    };
    int result = match(0);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT) result = match(PCRE2_NO_JIT);
    if (result == PCRE2_ERROR_NOMATCH) break;
    if (result < 0) {
      return InvalidArgument("the tokenizer's regular expression failed at offset ", at, ": ",
                             ErrorText(result));
    }
    const PCRE2_SIZE* const found = pcre2_get_ovector_pointer(data.get());
    const bool empty = found[0] == found[1];
    if (!empty || last_end != found[0])
      NPUKIT_RETURN_IF_ERROR(visit({.begin = found[0], .end = found[1]}));
    at = last_end = found[1];
    if (empty) at += at == text.size() ? 1 : FirstCharacter(text.substr(at)).size;
  }
  return absl::OkStatus();
}

}  // namespace npukit::text
