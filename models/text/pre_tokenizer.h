#ifndef NPUKIT_MODELS_TEXT_PRE_TOKENIZER_H_
#define NPUKIT_MODELS_TEXT_PRE_TOKENIZER_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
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
  using OnWord = absl::FunctionRef<absl::Status(Word)>;
  // Passes on the parts of one word.
  using Step = std::function<absl::Status(Word, OnWord)>;

  static absl::StatusOr<PreTokenizer> Read(const Json& stage, std::string_view source);

  // Passes on one word at a time, so that a long text is never held as a list of them.
  absl::Status Split(Word text, OnWord on_word) const;

 private:
  std::vector<Step> steps_;
};

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_PRE_TOKENIZER_H_
