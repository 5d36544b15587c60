#include "models/text/jinja/casing.h"

#include <utf8proc.h>

#include <array>
#include <span>
#include <vector>

#include "models/text/unicode.h"
#include "sdk/base/utf8.h"

namespace npukit::jinja {

namespace {

enum class Case : uint8_t { kLower, kUpper, kTitle };

bool IsCased(int32_t code) {
  const utf8proc_category_t category = utf8proc_category(code);
  return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LT) ||
         utf8proc_islower(code) || utf8proc_isupper(code) || code == U'ª' || code == U'º';
}

// Marks, and punctuation that stands within words.
bool IsCaseIgnorable(int32_t code) {
  const utf8proc_category_t category = utf8proc_category(code);
  return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_ME ||
         category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_LM ||
         category == UTF8PROC_CATEGORY_SK ||
         std::u32string_view(U"'.:·‘’").find(code) != std::u32string_view::npos;
}

// Whether the nearest character that is not ignorable, in one direction, has a case.
bool BordersLetter(const std::vector<int32_t>& codes, int64_t at, int64_t step) {
  for (at += step; at >= 0 && at < std::ssize(codes); at += step) {
    if (!IsCaseIgnorable(codes[at])) return IsCased(codes[at]);
  }
  return false;
}

void AppendRaised(int32_t code, Case wanted, std::string& result) {
  // A letter without a capital of its own, such as a ligature, has those of its folded form.
  std::array<int32_t, 4> parts = {code};
  auto count =
      utf8proc_decompose_char(code, parts.data(), parts.size(), UTF8PROC_CASEFOLD, nullptr);
  const bool has_own =
      code != U'ß' && utf8proc_category(utf8proc_totitle(code)) == UTF8PROC_CATEGORY_LT;
  if (count < 2 || utf8proc_category(code) == UTF8PROC_CATEGORY_LU ||
      (wanted == Case::kTitle && has_own)) {
    parts[0] = code;
    count = 1;
  }
  bool raises = true;
  for (const int32_t part : std::span(parts).first(count)) {
    AppendUtf8(wanted == Case::kUpper ? utf8proc_toupper(part)
               : raises               ? utf8proc_totitle(part)
                                      : part,
               result);
    raises = raises && !IsCased(part);
  }
}

// `choose` is given the character before, or -1.
template <typename Choose>
std::string Change(std::string_view value, Choose choose) {
  std::vector<int32_t> codes;
  text::ForEachCharacter(
      value, [&](char32_t code, std::string_view) { codes.push_back(static_cast<int32_t>(code)); });
  std::string result;
  for (int64_t at = 0; at < std::ssize(codes); ++at) {
    const int32_t code = codes[at];
    if (const Case wanted = choose(at > 0 ? codes[at - 1] : -1); wanted != Case::kLower) {
      AppendRaised(code, wanted, result);
    } else if (code == U'Σ' && BordersLetter(codes, at, -1) && !BordersLetter(codes, at, 1)) {
      result += "ς";
    } else {
      std::string character;
      AppendUtf8(code, character);
      result += text::ToLowercase(character);
    }
  }
  return result;
}

}  // namespace

std::string Lower(std::string_view value) {
  return Change(value, [](int32_t) { return Case::kLower; });
}

std::string Upper(std::string_view value) {
  return Change(value, [](int32_t) { return Case::kUpper; });
}

std::string Capitalize(std::string_view value) {
  return Change(value, [](int32_t before) { return before < 0 ? Case::kTitle : Case::kLower; });
}

std::string Title(std::string_view value) {
  return Change(value, [](int32_t before) {
    return before >= 0 && IsCased(before) ? Case::kLower : Case::kTitle;
  });
}

}  // namespace npukit::jinja
