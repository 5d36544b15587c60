// Values as text, spelled as Python spells them.
#ifndef NPUKIT_MODELS_TEXT_JINJA_PRINTING_H_
#define NPUKIT_MODELS_TEXT_JINJA_PRINTING_H_

#include <optional>
#include <string>

#include "models/text/jinja/evaluation.h"
#include "models/text/jinja/value.h"

namespace npukit::jinja {

// Python's str(). An undefined value is empty.
std::string ToText(const Value& value, Evaluation& run);

// The arguments of Python's json.dumps.
struct JsonStyle {
  bool ensure_ascii = false;
  bool sort_keys = false;
  std::optional<std::string> indent;
  std::string item_separator = ", ";
  std::string key_separator = ": ";
};

std::string ToJsonText(const Value& value, const JsonStyle& style, Evaluation& run);

}  // namespace npukit::jinja

#endif  // NPUKIT_MODELS_TEXT_JINJA_PRINTING_H_
