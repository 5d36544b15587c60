#ifndef NPUKIT_MODELS_TEXT_PRE_TOKENIZER_H_
#define NPUKIT_MODELS_TEXT_PRE_TOKENIZER_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "models/text/offsets.h"
#include "sdk/base/json.h"

namespace npukit::text {

struct Word {
  const std::string& text() const { return aligned.text(); }

  AlignedText aligned;
  bool starts_input = false;
};

// The `pre_tokenizer` of tokenizer.json: it cuts text into words, which no token may straddle.
class PreTokenizer {
 public:
  // Appends the parts of one word.
  using Step = std::function<absl::Status(Word, std::vector<Word>&)>;

  static absl::StatusOr<PreTokenizer> Read(const Json& stage, std::string_view source);

  absl::StatusOr<std::vector<Word>> Split(Word text) const;

 private:
  std::vector<Step> steps_;
};

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_PRE_TOKENIZER_H_
