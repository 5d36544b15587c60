#include "models/pipeline/pipeline.h"

#include <utility>

#include "models/pipeline/lazy_model.h"
#include "models/pipeline/text_generator.h"
#include "sdk/base/status.h"

namespace npukit {

struct Pipeline::State {
  LazyModel model;
  GenerationOptions generation;
  TextGenerator generator;
};

Pipeline::Pipeline(std::unique_ptr<State> state) : state_(std::move(state)) {}
Pipeline::Pipeline(Pipeline&& other) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&& other) noexcept = default;
Pipeline::~Pipeline() = default;

absl::StatusOr<Pipeline> Pipeline::Open(const std::string& name, PipelineOptions options) {
  NPUKIT_ASSIGN_OR_RETURN(ModelSource source, LazyModel::OpenSource(name, options));
  return Open(std::move(source), std::move(options));
}

absl::StatusOr<Pipeline> Pipeline::Open(ModelSource source, PipelineOptions options) {
  if (!source.config().is_object()) {
    return InvalidArgument(
        "an exported program takes tensors, not prompts; use `forward` with --inputs FILE");
  }
  if (!source.generates()) {
    return InvalidArgument(source.config()["model_type"].as_string(),
                           " runs in one pass, and generates no text; use Predictor");
  }
  NPUKIT_ASSIGN_OR_RETURN(GenerationOptions generation, source.GenerationDefaults());
  return Pipeline(std::make_unique<State>(LazyModel(std::move(source), std::move(options)),
                                          std::move(generation)));
}

GenerationOptions& Pipeline::generation() { return state_->generation; }

absl::StatusOr<Reply> Pipeline::Generate(const Prompt& prompt, const OnText& on_text) {
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Reply> replies, GenerateBatch({&prompt, 1}, on_text));
  return std::move(replies[0]);
}

absl::StatusOr<std::vector<Reply>> Pipeline::GenerateBatch(std::span<const Prompt> prompts,
                                                           const OnText& on_text) {
  return state_->generator.Generate(state_->model, state_->generation, prompts, on_text);
}

absl::StatusOr<Model*> Pipeline::GetModel(const Sizing& sizing) {
  return state_->model.Get(sizing);
}

}  // namespace npukit
