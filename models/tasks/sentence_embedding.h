// What sentence-transformers does around a text encoder, as the checkpoint's modules.json lists it.
#ifndef NPUKIT_MODELS_TASKS_SENTENCE_EMBEDDING_H_
#define NPUKIT_MODELS_TASKS_SENTENCE_EMBEDDING_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/tensor/tensor.h"

namespace npukit::tasks {

// Its name among a prediction's features.
inline constexpr std::string_view kSentenceEmbedding = "sentence_embedding";

class SentenceEmbedder {
 public:
  // Nothing for a checkpoint without modules.json. `width` is that of the hidden states.
  static absl::StatusOr<std::optional<SentenceEmbedder>> Load(const std::string& folder,
                                                              int64_t width);

  // The text that the encoder is given, and the tokens that it is cut to.
  std::string Prepare(std::string_view text) const;
  int64_t max_tokens() const { return max_tokens_; }

  // From the hidden states of one text, [tokens,width].
  Tensor Embed(const Tensor& states) const;

 private:
  std::string prompt_;
  bool lower_case_ = false;
  int64_t max_tokens_ = 0;
  std::vector<std::string> poolings_;
  std::vector<std::function<void(std::vector<float>&)>> stages_;
};

}  // namespace npukit::tasks

#endif  // NPUKIT_MODELS_TASKS_SENTENCE_EMBEDDING_H_
