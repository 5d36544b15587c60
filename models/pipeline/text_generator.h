// From prompts to replies: it tokenizes them, has the model generate, and detokenizes the result.
#ifndef NPUKIT_MODELS_PIPELINE_TEXT_GENERATOR_H_
#define NPUKIT_MODELS_PIPELINE_TEXT_GENERATOR_H_

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "models/pipeline/lazy_model.h"
#include "models/pipeline/prompt.h"
#include "models/pipeline/prompt_processor.h"
#include "sdk/runtime/generation_options.h"

namespace npukit {

// Every call of one generator must be given the same model.
class TextGenerator {
 public:
  // Batches the prompts continuously. `on_text` may be empty, and follows the first prompt only.
  absl::StatusOr<std::vector<Reply>> Generate(
      LazyModel& model, const GenerationOptions& options, std::span<const Prompt> prompts,
      const std::function<void(std::string_view text)>& on_text);

  // The model's processor. It is loaded at the first call, so that a checkpoint without a tokenizer
  // can still be opened and given token ids.
  absl::StatusOr<const PromptProcessor*> GetProcessor(const LazyModel& model);

 private:
  std::optional<PromptProcessor> processor_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_TEXT_GENERATOR_H_
