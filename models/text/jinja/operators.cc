#include "models/text/jinja/operators.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <cstring>
#include <limits>
#include <string>
#include <utility>

#include "absl/strings/str_replace.h"
#include "models/text/jinja/formatting.h"
#include "models/text/jinja/printing.h"
#include "models/text/unicode.h"

namespace npukit::jinja {
namespace {

using Kind = Value::Kind;

bool IsSequence(const Value& value) {
  return value.is_string() || value.is(Kind::kList) || value.is(Kind::kTuple);
}

Value Mismatch(std::string_view name, const Value& left, const Value& right, Evaluation& run) {
  for (const Value* operand : {&left, &right}) {
    if (!operand->is_defined()) return run.Refuse(absl::StrCat("apply `", name, "` to"), *operand);
  }
  return run.Fail("cannot apply `", name, "` to ", left.type_name(), " and ", right.type_name());
}

// Division rounds down, so a remainder has the sign of the divisor.
Value IntegerArithmetic(std::string_view name, int64_t left, int64_t right, Evaluation& run) {
  int64_t result = 0;
  bool overflow = false;
  if (name == "+") {
    overflow = __builtin_add_overflow(left, right, &result);
  } else if (name == "-") {
    overflow = __builtin_sub_overflow(left, right, &result);
  } else if (name == "*") {
    overflow = __builtin_mul_overflow(left, right, &result);
  } else if (name == "**") {
    result = 1;
    for (int64_t i = 0; i < right && !overflow && run.Spend(1); ++i) {
      overflow = __builtin_mul_overflow(result, left, &result);
    }
  } else if (left == std::numeric_limits<int64_t>::min()) {
    overflow = true;
  } else {
    const int64_t borrow = left % right != 0 && (left < 0) != (right < 0) ? 1 : 0;
    result = name == "//" ? (left / right) - borrow : (left % right) + (borrow * right);
  }
  return overflow ? run.Fail("an integer does not fit in 64 bits") : result;
}

Value Arithmetic(std::string_view name, const Value& left, const Value& right, Evaluation& run) {
  const double a = left.number();
  const double b = right.number();
  if (b == 0 && (name == "/" || name == "//" || name == "%")) return run.Fail("division by zero");
  if (left.is_integer() && right.is_integer() && name != "/" && (name != "**" || b >= 0)) {
    return IntegerArithmetic(name, left.integer(), right.integer(), run);
  }
  if (name == "+") return a + b;
  if (name == "-") return a - b;
  if (name == "*") return a * b;
  if (name == "/") return a / b;
  if (name == "**") return std::pow(a, b);
  double remainder = std::fmod(a, b);
  if (remainder != 0 && (remainder < 0) != (b < 0)) remainder += b;
  return name == "%" ? remainder : std::round((a - remainder) / b);
}

// Even with autoescaping off, adding a `safe` string escapes the other.
std::string AsHtml(const Value& value) {
  if (value.is_markup()) return value.text();
  return absl::StrReplaceAll(
      value.text(),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"'", "&#39;"}, {"\"", "&#34;"}});
}

Value Repeat(const Value& sequence, int64_t count, Evaluation& run) {
  if (!sequence.truthy()) return sequence;
  const int64_t bytes = sequence.is_string() ? std::ssize(sequence.text()) : sequence.weight();
  if (!run.Fits(static_cast<double>(bytes) * static_cast<double>(count))) return {};
  const int64_t total = std::max<int64_t>(count, 0) * bytes;
  if (!run.SpendBytes(total * (sequence.is_string() ? 1 : kScanCost))) return {};
  if (sequence.is_string()) {
    std::string text = sequence.text();
    while (std::ssize(text) < total) text.append(text, 0, total - text.size());
    text.resize(total);
    return text;
  }
  std::vector<Value> items;
  for (int64_t i = 0; i < count; ++i) {
    items.insert(items.end(), sequence.items().begin(), sequence.items().end());
  }
  return Value::List(std::move(items), sequence.kind());
}

std::partial_ordering Order(std::string_view name, const Value& left, const Value& right,
                            Evaluation& run) {
  if (left.is_integer() && right.is_integer()) return left.integer() <=> right.integer();
  if (left.is_number() && right.is_number()) return left.number() <=> right.number();
  if (!IsSequence(left) || left.kind() != right.kind()) {
    Mismatch(name, left, right, run);
    return std::partial_ordering::unordered;
  }
  if (left.is_string()) return left.text() <=> right.text();
  const auto [a, b] = std::ranges::mismatch(left.items(), right.items());
  if (a != left.items().end() && b != right.items().end()) return Order(name, *a, *b, run);
  return left.items().size() <=> right.items().size();
}

bool Contains(const Value& container, const Value& item, Evaluation& run) {
  if (container.is_string()) {
    if (!item.is_string()) Mismatch("in", item, container, run);
    return run.SpendBytes(container.weight()) &&
           FindText(container.text(), item.text()) != std::string::npos;
  }
  return std::ranges::any_of(Iterate(container, run),
                             [&](const Value& each) { return Compare("==", item, each, run); });
}

// Where each character starts, and then the size.
std::vector<size_t> CharacterOffsets(std::string_view text, Evaluation& run) {
  std::vector<size_t> offsets = {0};
  if (!run.SpendBytes(std::ssize(text) * kScanCost)) return offsets;
  text::ForEachCharacter(text, [&](char32_t, std::string_view bytes) {
    offsets.push_back(offsets.back() + bytes.size());
  });
  return offsets;
}

}  // namespace

size_t FindText(std::string_view text, std::string_view part) {
  const void* const found = memmem(text.data(), text.size(), part.data(), part.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - text.data();
}

Value Calculate(std::string_view name, const Value& left, const Value& right, Evaluation& run) {
  if (name == "~") return ToText(left, run) + ToText(right, run);
  if (name == "%" && left.is_string()) return FormatPercent(left.text(), right, run);
  if (left.is_number() && right.is_number()) return Arithmetic(name, left, right, run);
  if (name == "+" && IsSequence(left) && left.kind() == right.kind()) {
    if (left.is_markup() || right.is_markup()) return Value::Markup(AsHtml(left) + AsHtml(right));
    if (left.is_string()) return left.text() + right.text();
    std::vector<Value> items = left.items();
    items.insert(items.end(), right.items().begin(), right.items().end());
    return Value::List(std::move(items), left.kind());
  }
  if (name == "*" && IsSequence(left) && right.is_integer()) {
    return Repeat(left, right.integer(), run);
  }
  if (name == "*" && IsSequence(right) && left.is_integer()) {
    return Repeat(right, left.integer(), run);
  }
  return Mismatch(name, left, right, run);
}

bool Compare(std::string_view name, const Value& left, const Value& right, Evaluation& run) {
  if (name.ends_with("in")) return Contains(right, left, run) == (name == "in");
  if (!run.SpendBytes(std::min(left.effort(), right.effort()))) return false;
  if (name == "==" || name == "!=") return (left == right) == (name == "==");
  const std::partial_ordering order = Order(name, left, right, run);
  if (std::is_eq(order)) return name.ends_with('=');
  return name.starts_with('<') ? std::is_lt(order) : std::is_gt(order);
}

std::vector<Value> Iterate(const Value& value, Evaluation& run) {
  std::vector<Value> characters;
  if (!value.is_defined() || !run.Spend(std::ssize(value.items()))) return {};
  if (value.is_list()) return value.items();
  if (value.is(Kind::kDict)) return value.keys();
  if (!value.is_string()) {
    run.Refuse("iterate over", value);
  } else if (run.Spend(std::ssize(value.text()) * 4)) {
    text::ForEachCharacter(value.text(), [&](char32_t, std::string_view bytes) {
      characters.emplace_back(std::string(bytes));
    });
  }
  return characters;
}

Value Index(const Value& object, const Value& key, Evaluation& run) {
  if (!object.is_defined()) return run.Refuse("look into", object);
  if (object.is(Kind::kDict)) {
    run.SpendBytes(std::ssize(object.keys()) * key.effort());
    if (const Value* const item = run.ok() ? object.Find(key) : nullptr) return *item;
  } else if (key.is_integer() && IsSequence(object)) {
    const std::vector<size_t> offsets = CharacterOffsets(object.text(), run);
    const int64_t size = object.is_string() ? std::ssize(offsets) - 1 : std::ssize(object.items());
    const int64_t at = key.integer() + (key.integer() < 0 ? size : 0);
    if (at >= 0 && at < size) {
      return object.is_string() ? object.text().substr(offsets[at], offsets[at + 1] - offsets[at])
                                : object.items()[at];
    }
  }
  return Value::Undefined(key.is_integer() ? absl::StrCat("item ", key.integer())
                                           : key.text().substr(0, 80));
}

Value Slice(const Value& object, const SliceBounds& bounds, Evaluation& run) {
  if (!IsSequence(object)) return run.Refuse("slice", object);
  for (const Value* bound : {&bounds.start, &bounds.stop, &bounds.step}) {
    if (!bound->is_integer() && !bound->is(Kind::kNone)) return run.Refuse("slice with", *bound);
  }
  const int64_t step = bounds.step.is_integer()
                           ? std::clamp(bounds.step.integer(), -kMaxValueBytes, kMaxValueBytes)
                           : 1;
  if (step == 0) return run.Fail("the step of a slice is zero");
  const std::vector<size_t> offsets = CharacterOffsets(object.text(), run);
  const int64_t size = object.is_string() ? std::ssize(offsets) - 1 : std::ssize(object.items());
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t high = low + size;
  const auto resolve = [&](const Value& bound, int64_t fallback) {
    if (!bound.is_integer()) return fallback;
    return std::clamp(bound.integer() + (bound.integer() < 0 ? size : 0), low, high);
  };
  const int64_t stop = resolve(bounds.stop, step > 0 ? high : low);
  std::string text;
  std::vector<Value> items;
  for (int64_t i = resolve(bounds.start, step > 0 ? low : high); (stop - i) * step > 0; i += step) {
    if (object.is_string()) {
      text.append(object.text(), offsets[i], offsets[i + 1] - offsets[i]);
    } else {
      items.push_back(object.items()[i]);
    }
  }
  return object.is_string() ? text : Value::List(std::move(items), object.kind());
}

Value MakeDict(const std::vector<Value>& keys, const std::vector<Value>& items, Evaluation& run) {
  std::vector<Value> unique_keys;
  std::vector<Value> unique_items;
  for (size_t i = 0; i < keys.size() && run.SpendBytes(std::ssize(unique_keys) * keys[i].effort());
       ++i) {
    const auto at = std::ranges::find(unique_keys, keys[i]) - unique_keys.begin();
    if (at == std::ssize(unique_keys)) {
      unique_keys.push_back(keys[i]);
      unique_items.emplace_back();
    }
    unique_items[at] = items[i];
  }
  return Value::Dict(std::move(unique_keys), std::move(unique_items));
}

}  // namespace npukit::jinja
