#ifndef NPUKIT_MODELS_TEXT_DECODER_H_
#define NPUKIT_MODELS_TEXT_DECODER_H_

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/base/json.h"

namespace npukit::text {

// The `decoder` of tokenizer.json, as a stream: tokens go in one at a time, and text comes out once
// no later token can change it. A copy has its own place in the stream.
class Decoder {
 public:
  // Takes a token, and appends tokens for the next step. At the end of the stream it is given no
  // token, and must then release whatever it holds back.
  using Step = std::function<void(std::optional<std::string_view>, std::vector<std::string>&)>;

  static absl::StatusOr<Decoder> Read(const Json& stage, std::string_view source);

  // Adds transformers' clean_up_tokenization_spaces, which closes up " ," and " n't".
  void AddSpaceCleanUp();

  // Turns each `suffix` into a space and strips the text, as transformers does for CLIP.
  void AddWordEnds(std::string_view suffix);

  std::string Push(std::string_view token);
  std::string Flush();

 private:
  std::string Run(std::optional<std::string_view> token);

  std::vector<Step> steps_;
};

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_DECODER_H_
