#ifndef NPUKIT_MODELS_TEXT_JINJA_LEXER_H_
#define NPUKIT_MODELS_TEXT_JINJA_LEXER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace npukit::jinja {

struct Token {
  enum class Kind : uint8_t {
    kText,    // What lies between tags.
    kSymbol,  // An operator, a bracket, or one of {{ }} {% %}.
    kName,
    kString,  // With its escapes resolved.
    kNumber,
    kEnd,
  };

  Kind kind;
  std::string text;
  int line;
};

// Drops comments, and trims text as Jinja does with trim_blocks and lstrip_blocks. The last token
// is kEnd.
absl::StatusOr<std::vector<Token>> Lex(std::string_view source);

}  // namespace npukit::jinja

#endif  // NPUKIT_MODELS_TEXT_JINJA_LEXER_H_
