#ifndef NPUKIT_MODELS_TEXT_PATTERN_H_
#define NPUKIT_MODELS_TEXT_PATTERN_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "sdk/base/settings.h"

namespace npukit::text {

// A literal or a regular expression. Thread-safe.
class Pattern {
 public:
  struct Match {
    size_t begin;
    size_t end;
  };

  static Pattern Literal(std::string literal);

  // `source` is in Oniguruma's syntax, as in tokenizer.json.
  static absl::StatusOr<Pattern> Regex(std::string_view source);

  // Reads a step's `pattern`, which is {"String": ...} or {"Regex": ...}.
  static absl::StatusOr<Pattern> Read(const Settings& step);

  // The matches in order, without overlaps. `text` must be valid UTF-8.
  absl::StatusOr<std::vector<Match>> FindAll(std::string_view text) const;

  // The same, one at a time, until `visit` gives an error.
  absl::Status ForEach(std::string_view text, absl::FunctionRef<absl::Status(Match)> visit) const;

 private:
  struct Code;

  std::string literal_;
  std::shared_ptr<const Code> code_;
};

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_PATTERN_H_
