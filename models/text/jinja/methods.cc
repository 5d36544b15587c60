// The methods of Python's str and dict that leave their object unchanged.
#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "models/text/jinja/builtins.h"
#include "models/text/jinja/casing.h"
#include "models/text/jinja/formatting.h"
#include "models/text/jinja/operators.h"
#include "models/text/jinja/printing.h"
#include "models/text/unicode.h"
#include "utf8proc.h"

namespace npukit::jinja {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// Python also counts the four ASCII separators.
bool IsSpace(char32_t code) { return text::IsWhitespace(code) || (code >= 0x1C && code <= 0x1F); }

// The size of the run of spaces, or of other characters, that `rest` starts with.
template <bool kSpaces>
size_t RunSize(std::string_view rest) {
  size_t size = 0;
  while (size < rest.size()) {
    const text::Character next = text::FirstCharacter(rest.substr(size));
    if (IsSpace(next.code) != kSpaces) break;
    size += next.size;
  }
  return size;
}

template <bool kLeft, bool kRight>
Value Strip(const Call& call) {
  const bool spaces = call.Arg(0).is_absent();
  const std::string set = spaces ? "" : call.Text(0);
  const auto goes = [&](std::string_view character) {
    if (spaces) return IsSpace(text::FirstCharacter(character).code);
    return call.run.SpendBytes(std::ssize(set)) && absl::StrContains(set, character);
  };
  std::string_view rest = call.self.text();
  while (kLeft && !rest.empty() && goes(rest.substr(0, text::FirstCharacter(rest).size))) {
    rest.remove_prefix(text::FirstCharacter(rest).size);
  }
  while (kRight && !rest.empty() &&
         goes(rest.substr(rest.size() - text::LastCharacter(rest).size))) {
    rest.remove_suffix(text::LastCharacter(rest).size);
  }
  return std::string(rest);
}

Value Split(const Call& call) {
  const bool spaces = call.Arg(0).is_absent();
  const std::string separator = spaces ? " " : call.Text(0);
  if (separator.empty()) return call.run.Fail("the separator of `split` is empty");
  const int64_t limit = call.Int(1, -1);
  std::vector<Value> parts;
  for (std::string_view rest = call.self.text(); call.run.Spend(4);) {
    if (spaces) rest.remove_prefix(RunSize<true>(rest));
    if (spaces && rest.empty()) break;
    size_t size = spaces ? RunSize<false>(rest) : FindText(rest, separator);
    if (std::ssize(parts) == limit) size = kNowhere;
    parts.emplace_back(std::string(rest.substr(0, size)));
    if (size == kNowhere) break;
    rest.remove_prefix(size + (spaces ? 0 : separator.size()));
  }
  return Value::List(std::move(parts));
}

Value Replace(const Call& call) {
  const std::string from = call.Text(0);
  const std::string to = call.Text(1);
  std::string result;
  std::string_view rest = call.self.text();
  for (int64_t left = std::max<int64_t>(call.Int(2, -1), -1); left != 0; --left) {
    const size_t at = FindText(rest, from);
    if (at == kNowhere || !call.run.Fits(static_cast<double>(result.size()))) break;
    absl::StrAppend(&result, rest.substr(0, at), to);
    rest.remove_prefix(at + from.size());
    if (!call.run.Spend(1) || rest.empty()) break;
    if (!from.empty()) continue;
    // An empty pattern matches before each character, and once at the end.
    const size_t size = text::FirstCharacter(rest).size;
    result += rest.substr(0, size);
    rest.remove_prefix(size);
  }
  return result.append(rest);
}

template <bool (*kHas)(std::string_view, std::string_view) noexcept>
Value HasAffix(const Call& call) {
  const Value affixes = call.Arg(0);
  if (!affixes.is(Value::Kind::kTuple)) return kHas(call.self.text(), call.Text(0));
  return std::ranges::any_of(Iterate(affixes, call.run), [&](const Value& affix) {
    return kHas(call.self.text(), Call{.run = call.run, .args = {affix}}.Text(0));
  });
}

template <std::string (*kChange)(std::string_view)>
Value Recased(const Call& call) {
  return kChange(call.self.text());
}

std::string Reversed(std::string_view value) {
  std::string result(value.size(), '\0');
  size_t end = value.size();
  text::ForEachCharacter(value, [&](char32_t, std::string_view bytes) {
    bytes.copy(&result[end -= bytes.size()], bytes.size());
  });
  return result;
}

Value SplitFromRight(const Call& call) {
  Call mirrored = {.run = call.run, .self = Reversed(call.self.text()), .args = call.args};
  if (!call.Arg(0).is_absent()) mirrored.args[0] = Reversed(call.Text(0));
  std::vector<Value> parts = Split(mirrored).items();
  for (Value& part : parts) part = Reversed(part.text());
  std::ranges::reverse(parts);
  return Value::List(std::move(parts));
}

Value SplitLines(const Call& call) {
  constexpr std::u32string_view kBreaks = U"\n\r\v\f\x1C\x1D\x1E\x85\u2028\u2029";
  std::vector<Value> lines;
  for (std::string_view rest = call.self.text(); !rest.empty() && call.run.Spend(4);) {
    size_t size = 0;
    size_t ending = 0;
    while (size < rest.size() && ending == 0) {
      const text::Character next = text::FirstCharacter(rest.substr(size));
      (kBreaks.find(next.code) == kNowhere ? size : ending) += next.size;
    }
    if (rest.substr(size).starts_with("\r\n")) ++ending;
    lines.emplace_back(std::string(rest.substr(0, size + (call.Arg(0).truthy() ? ending : 0))));
    rest.remove_prefix(size + ending);
  }
  return Value::List(std::move(lines));
}

// The offset in bytes of the first or the last place of the first argument.
template <bool kLast>
size_t Search(const Call& call) {
  const std::string& value = call.self.text();
  const std::string part = call.Text(0);
  if (!kLast) return FindText(value, part);
  const size_t from_end = FindText(Reversed(value), Reversed(part));
  return from_end == kNowhere ? kNowhere : value.size() - from_end - part.size();
}

template <bool kLast, bool kMustExist>
Value Find(const Call& call) {
  const size_t at = Search<kLast>(call);
  if (at == kNowhere) return kMustExist ? call.run.Fail("the substring is not found") : int64_t{-1};
  return static_cast<int64_t>(
      text::CountCharacters(std::string_view(call.self.text()).substr(0, at)));
}

template <bool kLast>
Value Partition(const Call& call) {
  const std::string& value = call.self.text();
  const std::string separator = call.Text(0);
  if (separator.empty()) return call.run.Fail("the separator of `partition` is empty");
  const size_t at = Search<kLast>(call);
  if (at == kNowhere)
    return Value::List({kLast ? "" : value, "", kLast ? value : ""}, Value::Kind::kTuple);
  return Value::List({value.substr(0, at), separator, value.substr(at + separator.size())},
                     Value::Kind::kTuple);
}

Value Count(const Call& call) {
  if (call.Text(0).empty())
    return static_cast<int64_t>(text::CountCharacters(call.self.text()) + 1);
  return int64_t{std::ssize(Split(call).items()) - 1};
}

// Whether the string has characters, and all pass the test.
template <bool (*kTest)(char32_t)>
Value IsAll(const Call& call) {
  bool all = !call.self.text().empty();
  text::ForEachCharacter(call.self.text(),
                         [&](char32_t code, std::string_view) { all = all && kTest(code); });
  return all;
}

bool IsLetter(char32_t code) {
  const utf8proc_category_t category = utf8proc_category(static_cast<int32_t>(code));
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

bool IsDecimal(char32_t code) {
  return utf8proc_category(static_cast<int32_t>(code)) == UTF8PROC_CATEGORY_ND;
}

Value Join(const Call& call) {
  std::string result;
  std::string_view separator;
  for (const Value& item : Iterate(call.Arg(0), call.run)) {
    if (!call.run.Fits(static_cast<double>(result.size()))) break;
    absl::StrAppend(&result, std::exchange(separator, call.self.text()), ToText(item, call.run));
  }
  return result;
}

constexpr auto kStringMethods = std::to_array<Builtin>({
    {"capitalize", "", Recased<Capitalize>},
    {"count", "sub", Count},
    {"endswith", "suffix", HasAffix<absl::EndsWith>},
    {"find", "sub", Find<false, false>},
    {"format", "*",
     [](const Call& c) -> Value { return FormatBraces(c.self.text(), c.args, c.keywords, c.run); }},
    {"index", "sub", Find<false, true>},
    {"isalpha", "", IsAll<IsLetter>},
    {"isdecimal", "", IsAll<IsDecimal>},
    {"isspace", "", IsAll<IsSpace>},
    {"join", "iterable", Join},
    {"lower", "", Recased<Lower>},
    {"lstrip", "chars", Strip<true, false>},
    {"partition", "sep", Partition<false>},
    {"removeprefix", "prefix",
     [](const Call& c) -> Value {
       return std::string(absl::StripPrefix(c.self.text(), c.Text(0)));
     }},
    {"removesuffix", "suffix",
     [](const Call& c) -> Value {
       return std::string(absl::StripSuffix(c.self.text(), c.Text(0)));
     }},
    {"replace", "old new count", Replace},
    {"rfind", "sub", Find<true, false>},
    {"rindex", "sub", Find<true, true>},
    {"rpartition", "sep", Partition<true>},
    {"rsplit", "sep maxsplit", SplitFromRight},
    {"rstrip", "chars", Strip<false, true>},
    {"split", "sep maxsplit", Split},
    {"splitlines", "keepends", SplitLines},
    {"startswith", "prefix", HasAffix<absl::StartsWith>},
    {"strip", "chars", Strip<true, true>},
    {"title", "", Recased<Title>},
    {"upper", "", Recased<Upper>},
});

Value Get(const Call& call) {
  Value item = Index(call.self, call.Arg(0), call.run);
  if (item.is_defined()) return item;
  return call.args.size() > 1 ? call.Arg(1) : Value::None();
}

Value Items(const Call& call) {
  std::vector<Value> pairs;
  pairs.reserve(call.self.keys().size());
  for (size_t i = 0; i < call.self.keys().size(); ++i) {
    pairs.push_back(Value::List({call.self.keys()[i], call.self.items()[i]}, Value::Kind::kTuple));
  }
  return Value::List(std::move(pairs));
}

constexpr auto kDictMethods = std::to_array<Builtin>({
    {"get", "key default", Get},
    {"items", "", Items},
    {"keys", "", [](const Call& c) { return Value::List(c.self.keys()); }},
    {"values", "", [](const Call& c) { return Value::List(c.self.items()); }},
});

}  // namespace

Builtins MethodsOf(const Value& object) {
  if (object.is_string()) return kStringMethods;
  return object.is(Value::Kind::kDict) ? kDictMethods : Builtins();
}

}  // namespace npukit::jinja
