// From a model's name and a prompt to text. Public API.
//
//   auto pipeline = Pipeline::Open("openai-community/gpt2", {.device = SimulatorPlugin()});
//   auto reply = pipeline->Generate({.text = "Hello"}, [](auto text) { std::cout << text; });
#ifndef NPUKIT_MODELS_PIPELINE_PIPELINE_H_
#define NPUKIT_MODELS_PIPELINE_PIPELINE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "models/pipeline/model.h"
#include "models/pipeline/prompt.h"
#include "models/pipeline/source.h"

namespace npukit {

class PromptProcessor;

struct PipelineOptions {
  Plugin device;
  std::optional<Plugin> encoder_device;

  // For a checkpoint. A package has its own.
  CompileOptions compile;
  HubProgress progress;
};

struct Reply {
  // The new text, without special tokens, and cut before any stop string.
  std::string text;
  Completion completion;
  int64_t prompt_tokens = 0;
};

// A checkpoint is compiled at the first request, and again if a later one needs larger sizes where
// the options leave them open. One call at a time.
class Pipeline {
 public:
  using OnText = std::function<void(std::string_view text)>;

  // `name` is a checkpoint folder, a hub id or a package.
  static absl::StatusOr<Pipeline> Open(const std::string& name, PipelineOptions options);
  static absl::StatusOr<Pipeline> Open(ModelSource source, PipelineOptions options);

  // They start as the checkpoint's.
  GenerationOptions& generation() { return generation_; }

  // `on_text` gets the text as it grows, in pieces of whole UTF-8.
  absl::StatusOr<Reply> Generate(const Prompt& prompt, const OnText& on_text = {});

  // Batches the prompts continuously. `on_text` follows the first.
  absl::StatusOr<std::vector<Reply>> GenerateBatch(std::span<const Prompt> prompts,
                                                   const OnText& on_text = {});

  // The model, compiled for at least these sizes. It lasts until a request needs larger ones.
  absl::StatusOr<Model*> GetModel(const Sizing& sizing = {});

 private:
  Pipeline(ModelSource source, PipelineOptions options)
      : source_(std::move(source)), options_(std::move(options)) {}

  absl::StatusOr<int32_t> AdapterId(const std::string& name) const;

  ModelSource source_;
  PipelineOptions options_;
  GenerationOptions generation_;
  std::shared_ptr<const PromptProcessor> processor_;
  Sizing sizing_;
  CompileOptions compiled_;
  std::unique_ptr<Model> model_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_PIPELINE_H_
