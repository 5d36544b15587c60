// Python's operators on values.
#ifndef NPUKIT_MODELS_TEXT_JINJA_OPERATORS_H_
#define NPUKIT_MODELS_TEXT_JINJA_OPERATORS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "models/text/jinja/evaluation.h"
#include "models/text/jinja/value.h"

namespace npukit::jinja {

// As text.find(part), but always in linear time, since callers charge the budget only for that.
size_t FindText(std::string_view text, std::string_view part);

// `name` is one of + - * / // % ** ~.
Value Calculate(std::string_view name, const Value& left, const Value& right, Evaluation& run);

// `name` is one of == != < <= > >=, "in" and "not in".
bool Compare(std::string_view name, const Value& left, const Value& right, Evaluation& run);

// A list's items, a dict's keys or a string's characters. An undefined value has none.
std::vector<Value> Iterate(const Value& value, Evaluation& run);

// Undefined if there is no such item.
Value Index(const Value& object, const Value& key, Evaluation& run);

struct SliceBounds {
  Value start;
  Value stop;
  Value step;
};
Value Slice(const Value& object, const SliceBounds& bounds, Evaluation& run);

// As Value::Dict, but a key that comes again replaces the earlier item.
Value MakeDict(const std::vector<Value>& keys, const std::vector<Value>& items, Evaluation& run);

}  // namespace npukit::jinja

#endif  // NPUKIT_MODELS_TEXT_JINJA_OPERATORS_H_
