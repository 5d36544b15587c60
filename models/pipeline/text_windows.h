// A text file as sequences of tokens that a model reads one at a time, to be calibrated or scored.
#ifndef NPUKIT_MODELS_PIPELINE_TEXT_WINDOWS_H_
#define NPUKIT_MODELS_PIPELINE_TEXT_WINDOWS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace npukit {

struct TokenizedText {
  // `folder` has the tokenizer. A text of fewer than two tokens is an error.
  static absl::StatusOr<TokenizedText> Read(const std::string& path, const std::string& folder);

  // Cuts the text into windows of `length` tokens, each of which starts with `opening`. The last
  // may be shorter. `length` must leave room for a token of the text.
  std::vector<std::vector<int32_t>> Windows(int64_t length) const;

  // What the tokenizer puts before any text, such as a BOS token.
  std::vector<int32_t> opening;
  std::vector<int32_t> ids;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_TEXT_WINDOWS_H_
