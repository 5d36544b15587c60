#ifndef NPUKIT_MODELS_TEXT_JINJA_INTERPRETER_H_
#define NPUKIT_MODELS_TEXT_JINJA_INTERPRETER_H_

#include <string>

#include "absl/status/statusor.h"
#include "models/text/jinja/parser.h"
#include "sdk/base/json.h"

namespace npukit::jinja {

// Runs a parsed template with the members of `variables` as its globals, in the environment that
// transformers gives chat templates. An error starts with the line.
absl::StatusOr<std::string> Render(const Node& root, const Json& variables);

}  // namespace npukit::jinja

#endif  // NPUKIT_MODELS_TEXT_JINJA_INTERPRETER_H_
