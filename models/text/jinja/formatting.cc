#include "models/text/jinja/formatting.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "models/text/jinja/printing.h"
#include "models/text/unicode.h"

namespace npukit::jinja {

namespace {

// How one value is written.
struct Field {
  std::string_view fill = " ";
  // One of < > ^, or = for padding after the sign. By default numbers go right and text left.
  char align = '\0';
  // What stands before a number that is not negative.
  std::string_view plus;
  int64_t width = 0;
  std::optional<int64_t> precision;
  char type = '\0';
};

// Takes the first character if it is one of `set`, and else gives NUL.
char TakeOneOf(std::string_view& rest, std::string_view set) {
  if (rest.empty() || set.find(rest.front()) == std::string_view::npos) return '\0';
  const char first = rest.front();
  rest.remove_prefix(1);
  return first;
}

void TakeSizes(std::string_view& rest, Field& field) {
  const auto number = [&] {
    int64_t value = 0;
    while (const char digit = TakeOneOf(rest, "0123456789"))
      value = std::min(value * 10 + (digit - '0'), kMaxValueBytes + 1);
    return value;
  };
  field.width = number();
  if (absl::ConsumePrefix(&rest, ".")) field.precision = number();
}

std::string Repr(const Value& value, Evaluation& run) {
  const std::string list = ToText(Value::List({value}), run);
  return run.ok() ? list.substr(1, list.size() - 2) : "";
}

// A number without its sign.
std::string Digits(const Value& value, const Field& field, Evaluation& run) {
  const auto precision = static_cast<int>(field.precision.value_or(6));
  const double size = std::abs(value.number());
  const uint64_t whole =
      value.integer() < 0 ? -static_cast<uint64_t>(value.integer()) : value.integer();
  const int least = static_cast<int>(field.precision.value_or(1));
  switch (absl::ascii_tolower(field.type)) {
    case 'f':
      return absl::StrFormat("%.*f", precision, size);
    case 'e':
      return absl::StrFormat("%.*e", precision, size);
    case 'g':
      return absl::StrFormat("%.*g", precision, size);
    case '%':
      return absl::StrFormat("%.*f%%", precision, 100 * size);
    case '\0':
      if (field.precision) run.Fail("a precision for a number needs a type, such as f");
      return value.is_integer() ? absl::StrFormat("%d", whole) : ToText(size, run);
    default:
      if (!value.is_integer()) run.Refuse("format as an integer", value);
      return field.type == 'd'   ? absl::StrFormat("%0*d", least, whole)
             : field.type == 'o' ? absl::StrFormat("%0*o", least, whole)
                                 : absl::StrFormat("%0*x", least, whole);
  }
}

void Append(const Value& value, const Field& field, std::string& result, Evaluation& run) {
  const int64_t room = field.width * std::ssize(field.fill) + field.precision.value_or(0);
  if (!run.Fits(static_cast<double>(std::ssize(result) + room)) || !run.Spend(1) ||
      !run.SpendBytes((room + value.weight()) * kScanCost)) {
    return;
  }
  const bool is_text = value.is_string() && (field.type == '\0' || field.type == 's');
  std::string body;
  if (is_text) {
    int64_t left = field.precision.value_or(kMaxValueBytes);
    text::ForEachCharacter(value.text(), [&](char32_t, std::string_view bytes) {
      if (left-- > 0) body += bytes;
    });
  } else if (value.is_number() && field.type != 's') {
    body = Digits(value, field, run);
    if (absl::ascii_isupper(field.type)) absl::AsciiStrToUpper(&body);
  } else {
    run.Refuse("apply this format to", value);
  }
  const std::string_view sign = is_text ? ""
                                : std::signbit(value.number()) && !std::isnan(value.number())
                                    ? "-"
                                    : field.plus;
  const int64_t padding =
      field.width - std::ssize(sign) - static_cast<int64_t>(text::CountCharacters(body));
  const char align = field.align != '\0' ? field.align : is_text ? '<' : '>';
  const int64_t before = align == '<' ? 0 : align == '^' ? padding / 2 : padding;
  const auto pad = [&](int64_t count) {
    while (count-- > 0) result += field.fill;
  };
  if (align == '=') result += sign;
  pad(before);
  if (align != '=') result += sign;
  result += body;
  pad(padding - before);
}

// What follows a % and any key.
Field TakePercentField(std::string_view& rest) {
  Field field{.align = '>'};
  bool zeros = false;
  while (const char flag = TakeOneOf(rest, "-+ 0")) {
    if (flag == '-') field.align = '<';
    if (flag == '+' || (flag == ' ' && field.plus.empty())) field.plus = flag == '+' ? "+" : " ";
    zeros = zeros || flag == '0';
  }
  TakeSizes(rest, field);
  field.type = TakeOneOf(rest, "srdiuoxXeEfFgG");
  if (field.type == 'i' || field.type == 'u') field.type = 'd';
  if (zeros && field.align == '>' && field.type != 's' && field.type != 'r') {
    field.fill = "0";
    field.align = '=';
  }
  return field;
}

// What follows the colon in braces. It leaves what it does not know in `rest`.
Field TakeBraceField(std::string_view& rest, bool is_number) {
  constexpr std::string_view kAligns = "<>^=";
  Field field;
  const size_t first = text::FirstCharacter(rest).size;
  const bool has_fill = first < rest.size() && kAligns.find(rest[first]) != std::string_view::npos;
  if (has_fill) {
    field.fill = rest.substr(0, first);
    rest.remove_prefix(first);
  }
  field.align = TakeOneOf(rest, kAligns);
  if (const char sign = TakeOneOf(rest, "+- "); sign == '+' || sign == ' ')
    field.plus = sign == '+' ? "+" : " ";
  if (absl::ConsumePrefix(&rest, "0")) {
    if (!has_fill) field.fill = "0";
    if (field.align == '\0' && is_number) field.align = '=';
  }
  TakeSizes(rest, field);
  field.type = TakeOneOf(rest, "sdoxXeEfFgG%");
  return field;
}

// Appends `value` as the part of a field after its name says, such as "!r:>8".
void AppendBraceField(Value value, std::string_view rest, std::string& result, Evaluation& run) {
  if (absl::ConsumePrefix(&rest, "!r")) {
    value = Repr(value, run);
  } else if (absl::ConsumePrefix(&rest, "!s") || rest.empty() || rest == ":") {
    value = ToText(value, run);
  }
  Field field;
  if (absl::ConsumePrefix(&rest, ":") && !rest.empty())
    field = TakeBraceField(rest, value.is_number());
  if (!rest.empty()) run.Fail("`", rest.substr(0, 40), "` is not supported in a field of `format`");
  Append(value, field, result, run);
}

}  // namespace

std::string FormatPercent(std::string_view format, const Value& values, Evaluation& run) {
  const std::span<const Value> args =
      values.is(Value::Kind::kTuple) ? std::span(values.items()) : std::span(&values, 1);
  size_t next = 0;
  std::string result;
  while (!format.empty() && run.Spend(1)) {
    const std::string_view plain = format.substr(0, format.find('%'));
    result += plain;
    format.remove_prefix(plain.size());
    if (absl::ConsumePrefix(&format, "%%")) {
      result += '%';
      continue;
    }
    if (!absl::ConsumePrefix(&format, "%")) break;
    const Value* given = nullptr;
    if (const size_t end = format.starts_with('(') ? format.find(')') : format.npos;
        end != format.npos) {
      if (run.SpendBytes(values.weight()))
        given = values.Find(std::string(format.substr(1, end - 1)));
      format.remove_prefix(end + 1);
    } else if (next < args.size()) {
      given = &args[next++];
    }
    Field field = TakePercentField(format);
    if (field.type == '\0') run.Fail("a % field has a flag or a type that is not supported");
    if (given == nullptr) run.Fail("a % field has no argument");
    if (given == nullptr || !run.ok()) break;
    Value value = *given;
    if (field.type == 's' || field.type == 'r') {
      value = std::exchange(field.type, 's') == 's' ? ToText(value, run) : Repr(value, run);
    } else if (field.type == 'd' && value.is(Value::Kind::kFloat) &&
               std::abs(value.number()) < 0x1p63) {
      value = static_cast<int64_t>(value.number());
    }
    Append(value, field, result, run);
  }
  if (next < args.size() && !values.is(Value::Kind::kDict) && !values.is(Value::Kind::kList))
    run.Fail("there are more arguments than % fields");
  return result;
}

std::string FormatBraces(std::string_view format, std::span<const Value> args,
                         const Value& keywords, Evaluation& run) {
  size_t next = 0;
  std::string result;
  while (!format.empty() && run.Spend(1)) {
    const std::string_view plain = format.substr(0, format.find_first_of("{}"));
    result += plain;
    format.remove_prefix(plain.size());
    if (format.starts_with("{{") || format.starts_with("}}")) {
      result += format.front();
      format.remove_prefix(2);
    } else if (const size_t end = format.find('}'); end > 0 && end != format.npos) {
      const std::string_view inside = format.substr(1, end - 1);
      const std::string_view name = inside.substr(0, inside.find_first_of("!:"));
      size_t place = name.empty() ? next++ : 0;
      const Value* value = nullptr;
      if (name.empty() || absl::SimpleAtoi(name, &place)) {
        value = place < args.size() ? &args[place] : nullptr;
      } else if (run.SpendBytes(keywords.weight())) {
        value = keywords.Find(std::string(name));
      }
      if (value == nullptr)
        return run.Fail("`format` has no argument for {", name.substr(0, 40), "}").text();
      AppendBraceField(*value, inside.substr(name.size()), result, run);
      format.remove_prefix(end + 1);
    } else if (!format.empty()) {
      run.Fail("a brace in `format` has no partner");
    }
  }
  return result;
}

}  // namespace npukit::jinja
