// From a model's name and a prompt to text. It is the part of Session that generates text, with
// more control over each prompt: its LoRA adapter, its own history, and cancellation. Public API.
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

// A checkpoint is compiled at the first request, and again if a later one needs larger sizes where
// the options leave them open. It serves one call at a time.
class Pipeline {
 public:
  using OnText = std::function<void(std::string_view text)>;

  // `name` is a checkpoint folder, a hub id or a package.
  static absl::StatusOr<Pipeline> Open(const std::string& name, PipelineOptions options);
  static absl::StatusOr<Pipeline> Open(ModelSource source, PipelineOptions options);

  Pipeline(Pipeline&& other) noexcept;
  Pipeline& operator=(Pipeline&& other) noexcept;
  ~Pipeline();

  // The settings for later requests. They start as those of the checkpoint.
  GenerationOptions& generation();

  // `on_text` gets the text as it grows, in pieces of whole UTF-8.
  absl::StatusOr<Reply> Generate(const Prompt& prompt, const OnText& on_text = {});

  // Batches the prompts continuously. `on_text` gets the text of the first prompt only.
  absl::StatusOr<std::vector<Reply>> GenerateBatch(std::span<const Prompt> prompts,
                                                   const OnText& on_text = {});

  // The model, compiled for at least these sizes. The pointer is valid until a request needs larger
  // ones.
  absl::StatusOr<Model*> GetModel(const Sizing& sizing = {});

 private:
  struct State;

  explicit Pipeline(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_PIPELINE_H_
