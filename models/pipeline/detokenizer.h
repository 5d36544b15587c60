// Turns the tokens of one request into text as they are generated, and ends it at a stop string.
#ifndef NPUKIT_MODELS_PIPELINE_DETOKENIZER_H_
#define NPUKIT_MODELS_PIPELINE_DETOKENIZER_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "models/text/tokenizer.h"

namespace npukit {

// Passes streamed text on up to the first stop string. It holds back the end of the text for as
// long as that could still turn out to be the start of a stop string.
class StopFilter {
 public:
  explicit StopFilter(std::vector<std::string> stops);

  // Returns the text that is now certain to stand before any stop string.
  std::string Push(std::string_view piece);

  // Returns the text that is still held back. Call it after the last piece.
  std::string Flush();

  bool stopped() const { return stopped_; }

 private:
  std::vector<std::string> stops_;
  std::string held_;
  bool stopped_ = false;
};

class Detokenizer {
 public:
  // `on_text` may be empty. Otherwise it gets the text as it grows, in pieces of whole UTF-8.
  Detokenizer(TextStream stream, std::vector<std::string> stops,
              std::function<void(std::string_view text)> on_text);

  // Returns false once the text has reached a stop string, as Request::on_token expects.
  bool Push(int32_t id);

  // Releases what is still held back, and returns the whole text. Call it once, after the last id.
  std::string Finish();

 private:
  void Write(const std::string& piece);

  TextStream stream_;
  StopFilter filter_;
  std::function<void(std::string_view text)> on_text_;
  std::string text_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_DETOKENIZER_H_
