// Jinja's filters, with transformers' tojson.
#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "models/text/jinja/builtins.h"
#include "models/text/jinja/casing.h"
#include "models/text/jinja/operators.h"
#include "models/text/jinja/printing.h"
#include "models/text/unicode.h"

namespace npukit::jinja {
namespace {

using Kind = Value::Kind;

Value Method(const Value& self, std::string_view name, std::vector<Value> args, Evaluation& run) {
  return Invoke(MethodsOf(self), "method", name,
                {.run = run, .self = self, .args = std::move(args)});
}

// For a filter that is a method of its input as text.
Value TextMethod(std::string_view name, const Call& call) {
  return Method(ToText(call.self, call.run), name, call.args, call.run);
}

// Follows a path such as "function.name". Without a path, gives the item.
Value Attribute(Value item, const Value& path, Evaluation& run) {
  if (path.is_absent()) return item;
  if (!path.is_string()) return Index(item, path, run);
  if (!run.SpendBytes(path.weight() * kScanCost)) return {};
  for (const std::string_view part : absl::StrSplit(path.text(), '.')) {
    int64_t index = 0;
    item = Index(item, absl::SimpleAtoi(part, &index) ? Value(index) : std::string(part), run);
    if (!run.Spend(1)) break;
  }
  return item;
}

// Jinja's filters that return a generator treat `none` as an empty sequence.
std::vector<Value> ItemsOrNothing(const Call& call) {
  return call.self.truthy() ? Iterate(call.self, call.run) : std::vector<Value>();
}

std::vector<Value> ArgsFrom(size_t first, const Call& call) {
  const auto rest = std::span(call.args).subspan(std::min(first, call.args.size()));
  return {rest.begin(), rest.end()};
}

// select, reject, selectattr and rejectattr.
template <bool kKeep, size_t kTestArg>
Value Select(const Call& call) {
  std::vector<Value> kept;
  for (const Value& item : ItemsOrNothing(call)) {
    const Value subject = kTestArg == 0 ? item : Attribute(item, call.Arg(0), call.run);
    const bool passes =
        call.args.size() <= kTestArg
            ? subject.truthy()
            : Passes(call.Text(kTestArg),
                     {.run = call.run, .self = subject, .args = ArgsFrom(kTestArg + 1, call)});
    if (!call.run.ok()) break;
    if (passes == kKeep) kept.push_back(item);
  }
  return Value::List(std::move(kept), Kind::kGenerator);
}

Value Map(const Call& call) {
  const Value* const path = call.args.empty() ? call.keywords.Find("attribute") : nullptr;
  const Value* const fallback = call.keywords.Find("default");
  // Mapping `map` would recurse outside the interpreter's depth limit.
  if (call.Arg(0) == "map") return call.run.Fail("`map` of `map` is not supported");
  std::vector<Value> results;
  for (const Value& item : ItemsOrNothing(call)) {
    if (!call.run.ok()) break;
    if (path == nullptr) {
      results.push_back(Invoke(
          Filters(), "filter", call.Text(0),
          {.run = call.run, .self = item, .args = ArgsFrom(1, call), .keywords = call.keywords}));
    } else {
      const Value found = Attribute(item, *path, call.run);
      results.push_back(found.is_defined() || fallback == nullptr ? found : *fallback);
    }
  }
  return Value::List(std::move(results), Kind::kGenerator);
}

struct Ordering {
  Value path;
  bool case_sensitive = false;
  bool reverse = false;
};

Value SortKey(const Value& item, const Ordering& ordering, Evaluation& run) {
  Value key = Attribute(item, ordering.path, run);
  if (key.is_string() && !ordering.case_sensitive) return Method(key, "lower", {}, run);
  return key;
}

std::vector<Value> Sorted(const Value& input, const Ordering& ordering, Evaluation& run) {
  std::vector<std::pair<Value, Value>> keyed;
  for (const Value& item : Iterate(input, run))
    keyed.emplace_back(SortKey(item, ordering, run), item);
  // Binary insertion stays in bounds even when a failed comparison breaks the order.
  std::vector<size_t> order;
  for (size_t i = 0; i < keyed.size() && run.SpendBytes(std::ssize(order)); ++i) {
    const auto place = std::ranges::partition_point(order, [&](size_t other) {
      return !Compare(ordering.reverse ? ">" : "<", keyed[i].first, keyed[other].first, run);
    });
    order.insert(place, i);
  }
  std::vector<Value> items;
  items.reserve(order.size());
  for (const size_t i : order) items.push_back(keyed[i].second);
  return items;
}

Value Sort(const Call& call) {
  return Value::List(Sorted(call.self,
                            {.path = call.Arg(2),
                             .case_sensitive = call.Arg(1).truthy(),
                             .reverse = call.Arg(0).truthy()},
                            call.run));
}

Value Items(const Call& call) {
  if (call.self.is(Kind::kDict)) return Method(call.self, "items", {}, call.run);
  return call.self.is_defined() ? call.run.Refuse("take the items of", call.self) : Value::List({});
}

Value DictSort(const Call& call) {
  return Value::List(Sorted(Items(call),
                            {.path = int64_t{call.Arg(1) == "value"},
                             .case_sensitive = call.Arg(0).truthy(),
                             .reverse = call.Arg(2).truthy()},
                            call.run));
}

template <bool kLargest>
Value Extreme(const Call& call) {
  const std::vector<Value> items = Sorted(
      call.self, {.path = call.Arg(1), .case_sensitive = call.Arg(0).truthy(), .reverse = kLargest},
      call.run);
  return items.empty() ? Value() : items.front();
}

Value Unique(const Call& call) {
  std::vector<Value> seen;
  std::vector<Value> items;
  for (const Value& item : Iterate(call.self, call.run)) {
    const Value key =
        SortKey(item, {.path = call.Arg(1), .case_sensitive = call.Arg(0).truthy()}, call.run);
    if (!call.run.SpendBytes(std::ssize(seen) * key.effort())) break;
    if (std::ranges::find(seen, key) != seen.end()) continue;
    seen.push_back(key);
    items.push_back(item);
  }
  return Value::List(std::move(items), Kind::kGenerator);
}

Value Reverse(const Call& call) {
  const Value items = call.self.is_string() ? call.self : Value::List(Iterate(call.self, call.run));
  return Slice(items, {.start = Value::None(), .stop = Value::None(), .step = int64_t{-1}},
               call.run);
}

template <int64_t kIndex>
Value End(const Call& call) {
  return Index(Value::List(Iterate(call.self, call.run)), kIndex, call.run);
}

Value Length(const Call& call) {
  const Value& self = call.self;
  if (self.is_string()) return static_cast<int64_t>(text::CountCharacters(self.text()));
  if (self.is_list() || self.is(Kind::kDict) || !self.is_defined()) {
    return int64_t{std::ssize(self.items())};
  }
  return call.run.Refuse("take the length of", self);
}

Value Join(const Call& call) {
  std::vector<Value> items = Iterate(call.self, call.run);
  for (Value& item : items) item = Attribute(item, call.Arg(1), call.run);
  return Method(ToText(call.Arg(0), call.run), "join", {Value::List(std::move(items))}, call.run);
}

Value Default(const Call& call) {
  if (call.Arg(1).truthy() ? call.self.truthy() : call.self.is_defined()) return call.self;
  return call.args.empty() ? "" : call.Arg(0);
}

Value ToFloat(const Call& call) {
  double number = call.self.number();
  if (call.self.is_number() ||
      (call.self.is_string() && absl::SimpleAtod(call.self.text(), &number))) {
    return number;
  }
  if (!call.self.is_defined()) return call.run.Refuse("make a number of", call.self);
  return call.args.empty() ? 0.0 : call.Arg(0);
}

Value ToInt(const Call& call) {
  int64_t integer = call.self.integer();
  if (call.self.is_integer() ||
      (call.self.is_string() && absl::SimpleAtoi(call.self.text(), &integer))) {
    return integer;
  }
  const Value number = ToFloat({.run = call.run, .self = call.self, .args = {Value()}});
  if (!number.is_defined()) return call.args.empty() ? int64_t{0} : call.Arg(0);
  if (std::abs(number.number()) < 0x1p63) return static_cast<int64_t>(number.number());
  return call.run.Fail("an integer does not fit in 64 bits");
}

Value Abs(const Call& call) {
  if (!call.self.is_number()) return call.run.Refuse("take the size of", call.self);
  return Calculate("*", call.self, int64_t{call.self.number() < 0 ? -1 : 1}, call.run);
}

// A count of spaces, or the text itself.
std::string Indentation(const Value& width, Evaluation& run) {
  return (width.is_string() ? width : Calculate("*", " ", width, run)).text();
}

Value Indent(const Call& call) {
  const std::string margin =
      Indentation(call.Arg(0).is_defined() ? call.Arg(0) : int64_t{4}, call.run);
  std::string result;
  bool first = true;
  const std::string input = ToText(call.self, call.run);
  for (const std::string_view line : absl::StrSplit(input, '\n')) {
    if (!call.run.Fits(static_cast<double>(result.size()))) break;
    const bool indents = first ? call.Arg(1).truthy() : !line.empty() || call.Arg(2).truthy();
    absl::StrAppend(&result, std::exchange(first, false) ? "" : "\n", indents ? margin : "", line);
  }
  return result;
}

Value Title(const Call& call) {
  const std::string input = ToText(call.self, call.run);
  std::string result;
  for (size_t begin = 0; begin < input.size() && call.run.ok();) {
    const size_t end = std::min(input.find_first_of("-({[< \t\n\r", begin), input.size() - 1) + 1;
    const std::string_view word = std::string_view(input).substr(begin, end - begin);
    const size_t first = text::FirstCharacter(word).size;
    absl::StrAppend(&result, Upper(word.substr(0, first)), Lower(word.substr(first)));
    call.run.Spend(1);
    begin = end;
  }
  return result;
}

Value Replace(const Call& call) {
  return Method(ToText(call.self, call.run), "replace",
                {ToText(call.Arg(0), call.run), ToText(call.Arg(1), call.run), call.Arg(2)},
                call.run);
}

Value ToJson(const Call& call) {
  JsonStyle style = {.ensure_ascii = call.Arg(0).truthy(), .sort_keys = call.Arg(3).truthy()};
  if (!call.Arg(1).is_absent()) {
    style.indent = Indentation(call.Arg(1), call.run);
    style.item_separator = ",";
  }
  if (!call.Arg(2).is_absent()) {
    const Call separators = {.run = call.run, .args = Iterate(call.Arg(2), call.run)};
    style.item_separator = separators.Text(0);
    style.key_separator = separators.Text(1);
  }
  return ToJsonText(call.self, style, call.run);
}

Value Format(const Call& call) {
  if (call.keywords.truthy() && !call.args.empty())
    return call.run.Fail("`format` takes arguments by place or by name, not both");
  return Calculate("%", ToText(call.self, call.run),
                   call.keywords.truthy() ? call.keywords : Value::List(call.args, Kind::kTuple),
                   call.run);
}

Value Sum(const Call& call) {
  Value sum = call.Arg(1).is_defined() ? call.Arg(1) : int64_t{0};
  for (const Value& item : Iterate(call.self, call.run)) {
    if (!call.run.ok()) break;
    sum = call.run.Admit(Calculate("+", sum, Attribute(item, call.Arg(0), call.run), call.run));
  }
  return sum;
}

Value ToString(const Call& call) {
  return call.self.is_string() ? call.self : ToText(call.self, call.run);
}

constexpr auto kFilters = std::to_array<Builtin>({
    {"abs", "", Abs},
    {"capitalize", "", [](const Call& c) { return TextMethod("capitalize", c); }},
    {"count", "", Length},
    {"d", "default_value boolean", Default},
    {"default", "default_value boolean", Default},
    {"dictsort", "case_sensitive by reverse", DictSort},
    {"first", "", End<0>},
    {"float", "default", ToFloat},
    {"format", "*", Format},
    {"indent", "width first blank", Indent},
    {"int", "default", ToInt},
    {"items", "", Items},
    {"join", "d attribute", Join},
    {"last", "", End<-1>},
    {"length", "", Length},
    {"list", "", [](const Call& c) { return Value::List(Iterate(c.self, c.run)); }},
    {"lower", "", [](const Call& c) { return TextMethod("lower", c); }},
    {"map", "*", Map},
    {"max", "case_sensitive attribute", Extreme<true>},
    {"min", "case_sensitive attribute", Extreme<false>},
    {"reject", "*", Select<false, 0>},
    {"rejectattr", "*", Select<false, 1>},
    {"replace", "old new count", Replace},
    {"reverse", "", Reverse},
    {"safe", "", [](const Call& c) { return Value::Markup(ToText(c.self, c.run)); }},
    {"select", "*", Select<true, 0>},
    {"selectattr", "*", Select<true, 1>},
    {"sort", "reverse case_sensitive attribute", Sort},
    {"string", "", ToString},
    {"sum", "attribute start", Sum},
    {"title", "", Title},
    {"tojson", "ensure_ascii indent separators sort_keys", ToJson},
    {"trim", "chars", [](const Call& c) { return TextMethod("strip", c); }},
    {"unique", "case_sensitive attribute", Unique},
    {"upper", "", [](const Call& c) { return TextMethod("upper", c); }},
});

}  // namespace

Builtins Filters() { return kFilters; }

}  // namespace npukit::jinja
