#include "models/text/jinja/printing.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>
#include <vector>

#include "absl/strings/str_format.h"
#include "models/text/unicode.h"
#include "utf8proc.h"

namespace npukit::jinja {
namespace {

using Kind = Value::Kind;

std::string FloatText(double number) {
  const double size = std::abs(number);
  const bool fixed = size == 0 || (size >= 1e-4 && size < 1e16);
  std::array<char, 40> buffer;
  std::string text(buffer.data(),
                   std::to_chars(buffer.begin(), buffer.end(), number,
                                 fixed ? std::chars_format::fixed : std::chars_format::scientific)
                       .ptr);
  return fixed && number == std::trunc(number) ? text + ".0" : text;
}

// Appends the escape of `code` if it is `quote`, a backslash or one of `controls`.
bool AppendShortEscape(char32_t code, char quote, std::string_view controls, std::string& out) {
  if (code > 0x7F) return false;
  const auto ascii = static_cast<char>(code);
  const size_t control = controls.find(ascii);
  if (control == std::string_view::npos && ascii != quote && ascii != '\\') return false;
  out += '\\';
  out += control == std::string_view::npos ? ascii : "nrtbf"[control];
  return true;
}

void AppendPythonString(const std::string& value, std::string& out) {
  const bool only_single = value.find('\'') != value.npos && value.find('"') == value.npos;
  const char quote = only_single ? '"' : '\'';
  out += quote;
  text::ForEachCharacter(value, [&](uint32_t code, std::string_view bytes) {
    if (AppendShortEscape(code, quote, "\n\r\t", out)) return;
    const utf8proc_category_t category = utf8proc_category(static_cast<int32_t>(code));
    if (code == ' ' || (category != UTF8PROC_CATEGORY_CN && category < UTF8PROC_CATEGORY_ZS)) {
      out += bytes;
    } else if (code < 0x100) {
      absl::StrAppendFormat(&out, "\\x%02x", code);
    } else {
      out += code < 0x10000 ? absl::StrFormat("\\u%04x", code) : absl::StrFormat("\\U%08x", code);
    }
  });
  out += quote;
}

void AppendRepr(const Value& value, std::string& out, Evaluation& run) {
  if (!run.Spend(1)) return;
  std::string_view brackets = "[]";
  switch (value.kind()) {
    case Kind::kUndefined:
      out += "Undefined";
      return;
    case Kind::kNone:
      out += "None";
      return;
    case Kind::kBool:
      out += value.truthy() ? "True" : "False";
      return;
    case Kind::kInt:
      absl::StrAppend(&out, value.integer());
      return;
    case Kind::kFloat:
      out += FloatText(value.number());
      return;
    case Kind::kString:
      AppendPythonString(value.text(), out);
      return;
    case Kind::kList:
      break;
    case Kind::kTuple:
      brackets = value.items().size() == 1 ? "(,)" : "()";
      break;
    case Kind::kDict:
      brackets = "{}";
      break;
    default:  // Python would print an address.
      run.Refuse("print", value);
      return;
  }
  out += brackets.front();
  for (size_t i = 0; i < value.items().size(); ++i) {
    if (i > 0) out += ", ";
    if (value.is(Kind::kDict)) {
      AppendRepr(value.keys()[i], out, run);
      out += ": ";
    }
    AppendRepr(value.items()[i], out, run);
  }
  out += brackets.substr(1);
}

class JsonWriter {
 public:
  JsonWriter(const JsonStyle& style, Evaluation& run) : style_(style), run_(run) {}

  std::string Take() { return std::move(out_); }

  void Write(const Value& value, int depth) {
    if (!run_.Spend(1) || !run_.Fits(static_cast<double>(out_.size()))) return;
    if (value.is_string()) {
      WriteString(value.text());
    } else if (value.is(Kind::kList) || value.is(Kind::kTuple) || value.is(Kind::kDict)) {
      WriteContainer(value, depth);
    } else {
      out_ += Scalar(value);
    }
  }

 private:
  std::string Scalar(const Value& value) {
    if (value.is(Kind::kNone)) return "null";
    if (value.is(Kind::kBool)) return value.truthy() ? "true" : "false";
    if (!value.is_number()) run_.Refuse("make JSON of", value);
    if (std::isnan(value.number())) return "NaN";
    if (std::isinf(value.number())) return value.number() > 0 ? "Infinity" : "-Infinity";
    return ToText(value, run_);
  }

  void WriteString(std::string_view value) {
    out_ += '"';
    text::ForEachCharacter(value, [&](uint32_t code, std::string_view bytes) {
      if (AppendShortEscape(code, '"', "\n\r\t\b\f", out_)) return;
      if (code >= ' ' && (code < 0x7F || !style_.ensure_ascii)) {
        out_ += bytes;
      } else if (code < 0x10000) {
        absl::StrAppendFormat(&out_, "\\u%04x", code);
      } else {
        absl::StrAppendFormat(&out_, "\\u%04x\\u%04x", 0xD7C0 + (code >> 10),
                              0xDC00 + (code & 0x3FF));
      }
    });
    out_ += '"';
  }

  void BreakLine(int depth) {
    if (!style_.indent) return;
    out_ += '\n';
    for (int i = 0; i < depth && run_.Fits(static_cast<double>(out_.size())); ++i) {
      out_ += *style_.indent;
    }
  }

  void WriteContainer(const Value& value, int depth) {
    const bool is_dict = value.is(Kind::kDict);
    std::vector<size_t> order(value.items().size());
    std::iota(order.begin(), order.end(), 0);
    if (is_dict && style_.sort_keys) {
      std::ranges::stable_sort(order, {}, [&](size_t i) {
        return std::pair(value.keys()[i].integer(), std::string_view(value.keys()[i].text()));
      });
    }
    out_ += is_dict ? '{' : '[';
    for (size_t i = 0; i < order.size() && run_.ok(); ++i) {
      if (i > 0) out_ += style_.item_separator;
      BreakLine(depth + 1);
      if (is_dict) {
        const Value& key = value.keys()[order[i]];
        WriteString(key.is_string() ? key.text() : Scalar(key));
        out_ += style_.key_separator;
      }
      Write(value.items()[order[i]], depth + 1);
    }
    if (!order.empty()) BreakLine(depth);
    out_ += is_dict ? '}' : ']';
  }

  const JsonStyle& style_;
  Evaluation& run_;
  std::string out_;
};

}  // namespace

std::string ToText(const Value& value, Evaluation& run) {
  if (!value.is_defined() || !run.SpendBytes(value.weight())) return "";
  if (value.is_string()) return value.text();
  std::string out;
  AppendRepr(value, out, run);
  return out;
}

std::string ToJsonText(const Value& value, const JsonStyle& style, Evaluation& run) {
  JsonWriter writer(style, run);
  writer.Write(value, 0);
  return writer.Take();
}

}  // namespace npukit::jinja
