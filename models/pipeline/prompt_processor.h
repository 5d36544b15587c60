#ifndef NPUKIT_MODELS_PIPELINE_PROMPT_PROCESSOR_H_
#define NPUKIT_MODELS_PIPELINE_PROMPT_PROCESSOR_H_

#include <memory>
#include <string>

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

  absl::StatusOr<TensorMap> Process(const Prompt& prompt) const;

 private:
  PromptProcessor(std::string folder, Tokenizer tokenizer,
                  std::shared_ptr<const ImageTextProcessor> images)
      : folder_(std::move(folder)), tokenizer_(std::move(tokenizer)), images_(std::move(images)) {}

  absl::StatusOr<std::string> RenderChat(const Prompt& prompt,
                                         const std::string& placeholder) const;
  absl::StatusOr<std::vector<int32_t>> Encode(const std::string& text, const Prompt& prompt) const;

  std::string folder_;
  Tokenizer tokenizer_;
  std::shared_ptr<const ImageTextProcessor> images_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_PROMPT_PROCESSOR_H_
