// Filters, tests, methods and global functions. Each is one row of a table.
#ifndef NPUKIT_MODELS_TEXT_JINJA_BUILTINS_H_
#define NPUKIT_MODELS_TEXT_JINJA_BUILTINS_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/text/jinja/evaluation.h"
#include "models/text/jinja/value.h"

namespace npukit::jinja {

struct Call {
  // Undefined where the argument is missing.
  Value Arg(size_t index) const { return index < args.size() ? args[index] : Value(); }

  // These fail on another type. Int gives `fallback` for a missing argument.
  std::string Text(size_t index) const;
  int64_t Int(size_t index, int64_t fallback) const;

  Evaluation& run;
  Value self;  // The input of a filter or test, or the object of a method.
  std::vector<Value> args;
  Value keywords = Value::Dict({}, {});
};

struct Builtin {
  std::string_view name;
  // Names, with spaces between. Keyword arguments move to their places in `args`, and any other
  // argument is an error. "*" passes all of them as they were given.
  std::string_view parameters;
  Value (*run)(const Call&);
};

using Builtins = std::span<const Builtin>;

Builtins Filters();
Builtins Functions();
Builtins MethodsOf(const Value& object);

const Builtin* FindBuiltin(Builtins table, std::string_view name);

// `noun` says what `table` holds, for errors.
Value Invoke(Builtins table, std::string_view noun, std::string_view name, Call call);

// Applies a test, as `is` does.
bool Passes(std::string_view test, Call call);

}  // namespace npukit::jinja

#endif  // NPUKIT_MODELS_TEXT_JINJA_BUILTINS_H_
