#ifndef NPUKIT_MODELS_PIPELINE_PROMPT_PROCESSOR_H_
#define NPUKIT_MODELS_PIPELINE_PROMPT_PROCESSOR_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "models/families/processor.h"
#include "models/pipeline/prompt.h"
#include "models/text/tokenizer.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// Turns a prompt into the tensors that transformers' processor makes of it, for a batch of one.
class PromptProcessor {
 public:
  // `config` is the model's. It may be null for text alone.
  static absl::StatusOr<PromptProcessor> Load(const std::string& folder, const Json& config);

  const Tokenizer& tokenizer() const { return tokenizer_; }
  bool takes_images() const { return images_ != nullptr; }

  absl::StatusOr<TensorMap> Process(const Prompt& prompt) const;

  // One turn of a chat, in the form of Prompt::history. Its images go before its text, unless the
  // text has placeholders of its own, which then say where they go.
  Json ChatMessage(std::string_view role, const std::string& text, size_t images) const;

 private:
  PromptProcessor(std::string folder, Tokenizer tokenizer,
                  std::shared_ptr<const ImageTextProcessor> images)
      : folder_(std::move(folder)), tokenizer_(std::move(tokenizer)), images_(std::move(images)) {}

  // The text that stands for one image. Empty if the model takes none, or the tokenizer lacks it.
  std::string Placeholder() const;

  // Gives the inputs of the prompt's images, and expands their placeholders in `text`.
  absl::StatusOr<TensorMap> ProcessImages(const Prompt& prompt, std::string& text) const;

  absl::StatusOr<std::string> RenderChat(const Prompt& prompt) const;
  absl::StatusOr<std::vector<int32_t>> Encode(const std::string& text, const Prompt& prompt) const;

  std::string folder_;
  Tokenizer tokenizer_;
  std::shared_ptr<const ImageTextProcessor> images_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_PROMPT_PROCESSOR_H_
