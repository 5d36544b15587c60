// Python's two ways to put values into a string.
#ifndef NPUKIT_MODELS_TEXT_JINJA_FORMATTING_H_
#define NPUKIT_MODELS_TEXT_JINJA_FORMATTING_H_

#include <span>
#include <string>
#include <string_view>

#include "models/text/jinja/evaluation.h"
#include "models/text/jinja/value.h"

namespace npukit::jinja {

// `format % values`, where `values` is a tuple, a dict or one value.
std::string FormatPercent(std::string_view format, const Value& values, Evaluation& run);

// `format.format(*args, **keywords)`.
std::string FormatBraces(std::string_view format, std::span<const Value> args,
                         const Value& keywords, Evaluation& run);

}  // namespace npukit::jinja

#endif  // NPUKIT_MODELS_TEXT_JINJA_FORMATTING_H_
