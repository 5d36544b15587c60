#include "tools/dev/fuzzing/mutator.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace npukit::fuzzing {
namespace {

constexpr size_t kNone = std::string_view::npos;

// clang-format off
constexpr auto kEdgeNumbers = std::to_array<std::string_view>({
    "0", "-1", "255", "256", "4096", "65535", "65536", "1000000", "16777216", "1073741824",
    "2147483647", "2147483648", "-2147483648", "4294967295", "4294967296", "17592186044416",
    "4611686018427387904", "9223372036854775807", "-9223372036854775808", "18446744073709551615",
    "0.5", "1e-320", "1e30", "1e308", "-1e308"});
constexpr auto kPlainValues = std::to_array<std::string_view>({
    "null", "true", "false", "[]", "{}", "\"\"", "[[]]", "[0]", "NaN", "\" \"", "\"\\u0000\"",
    "\"é語🌊\""});
// clang-format on

bool IsDigit(char c) { return absl::ascii_isdigit(c); }
bool IsLetter(char c) { return absl::ascii_isalpha(c) || c == '_'; }
bool IsWordPart(char c) { return IsLetter(c) || IsDigit(c); }

// Where the item at `at` ends: at one of `stops` outside brackets and strings, or at the bracket
// that closes around it.
size_t EndOfItem(std::string_view text, size_t at, std::string_view stops) {
  int depth = 0;
  for (bool quoted = false; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') quoted = !quoted;
    if (c == '\\') ++at;
    if (quoted) continue;
    if (depth == 0 && stops.find(c) != kNone) break;
    if (c == '(' || c == '[' || c == '{') ++depth;
    if ((c == ')' || c == ']' || c == '}') && --depth < 0) break;
  }
  return std::min(at, text.size());
}

// A size that changes wherever it stands keeps shapes in agreement.
std::string ReplaceEverywhere(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  while (!text.empty()) {
    const size_t length = std::ranges::find_if_not(text, IsWordPart) - text.begin();
    const std::string_view piece = text.substr(0, std::max<size_t>(length, 1));
    result += piece == from ? to : piece;
    text.remove_prefix(piece.size());
  }
  return result;
}

}  // namespace

Mutator::Mutator(std::vector<std::string> donors, std::vector<std::string> words)
    : donors_(std::move(donors)), words_(std::move(words)) {}

Mutator::Range Mutator::PickRun(std::string_view text, bool (*belongs)(char)) {
  size_t start =
      std::find_if(text.begin() + Below(text.size()), text.end(), belongs) - text.begin();
  while (start > 0 && belongs(text[start - 1])) --start;
  const size_t end = std::find_if_not(text.begin() + start, text.end(), belongs) - text.begin();
  return {start, end - start};
}

Mutator::Range Mutator::PickValue(std::string_view text) {
  const size_t before = text.find_first_of(":=[(|", Below(text.size()));
  if (before == kNone) return {};
  return {before + 1, EndOfItem(text, before + 1, ",\n%") - before - 1};
}

Mutator::Range Mutator::PickItem(std::string_view text) {
  const std::string_view stops = Below(2) == 0 ? "," : "\n";
  const size_t before = text.find_first_of(absl::StrCat(stops, "{["), Below(text.size()));
  if (before == kNone) return {};
  const size_t end = EndOfItem(text, before + 1, stops);
  return {before + 1, end - before - (text.substr(end).starts_with(stops) ? 0 : 1)};
}

std::string Mutator::Borrow(Range (Mutator::*pick)(std::string_view)) {
  const std::string& donor = donors_[Below(donors_.size())];
  const Range range = (this->*pick)(donor);
  return donor.substr(range.start, range.size);
}

std::string Mutator::Number(std::string_view old) {
  int32_t value = 0;
  const size_t choice = Below(4);
  if (choice == 0) return absl::StrCat(Below(10));
  if (choice != 1 || !absl::SimpleAtoi(old, &value)) {
    return std::string(kEdgeNumbers[Below(kEdgeNumbers.size())]);
  }
  const int64_t wide = value;
  return absl::StrCat(std::array{wide - 1, wide + 1, wide / 2, wide * 2, wide << 16}[Below(5)]);
}

std::string Mutator::Word() {
  if (!words_.empty() && Below(3) != 0) return words_[Below(words_.size())];
  const std::string& donor = donors_[Below(donors_.size())];
  const Range range = PickRun(donor, IsLetter);
  return donor.substr(range.start, range.size);
}

std::string Mutator::Value() {
  switch (Below(4)) {
    case 0:
      return Number("");
    case 1:
      return absl::StrCat("\"", Word(), "\"");
    case 2:
      return std::string(kPlainValues[Below(kPlainValues.size())]);
    default:
      return Borrow(&Mutator::PickValue);
  }
}

void Mutator::Edit(std::string& text) {
  // Each draw is a statement of its own, since the order of a call's arguments is unspecified.
  Range range;
  std::string replacement;
  switch (const size_t choice = Below(12)) {
    case 0:
    case 1:
    case 2:
    case 3:
      range = PickRun(text, IsDigit);
      replacement = Number(text.substr(range.start, range.size));
      if (choice < 2) break;
      text = ReplaceEverywhere(text, text.substr(range.start, range.size), replacement);
      return;
    case 4:
      range = PickRun(text, IsLetter);
      replacement = Word();
      break;
    case 5:
    case 6:
      range = PickValue(text);
      replacement = Value();
      break;
    case 7:
      range = PickItem(text);
      break;
    case 8:
      range = PickItem(text);
      for (size_t copies = 2 << Below(5); copies > 0; --copies) {
        replacement += text.substr(range.start, range.size);
      }
      break;
    case 9:
      range.start = PickItem(text).start;
      replacement = Borrow(&Mutator::PickItem);
      break;
    case 10:
      range.start = text.rfind('{', Below(text.size())) + 1;
      replacement = absl::StrCat("\"", Word(), "\":");
      absl::StrAppend(&replacement, Value(), ",");
      break;
    default:
      range.start = Below(text.size());
      range.size = Below(8) == 0 ? kNone : 1;
      replacement.assign(1, static_cast<char>(Below(256)));
  }
  text.replace(range.start, range.size, replacement);
}

std::string Mutator::Mutate(std::string text, uint32_t seed) {
  random_.seed(seed);
  Edit(text);
  while (Below(3) == 0) Edit(text);
  return text;
}

}  // namespace npukit::fuzzing
