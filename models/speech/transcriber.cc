#include "models/speech/transcriber.h"

#include <utility>

#include "models/pipeline/lazy_model.h"
#include "models/speech/recognizer.h"
#include "sdk/base/status.h"

namespace npukit {

struct Transcriber::State {
  LazyModel model;
  speech::Recognizer recognizer;
  GenerationOptions generation = recognizer.generation_defaults();
};

Transcriber::Transcriber(std::unique_ptr<State> state) : state_(std::move(state)) {}
Transcriber::Transcriber(Transcriber&& other) noexcept = default;
Transcriber& Transcriber::operator=(Transcriber&& other) noexcept = default;
Transcriber::~Transcriber() = default;

bool Transcriber::Accepts(const ModelSource& source) { return speech::Recognizer::Accepts(source); }

absl::StatusOr<Transcriber> Transcriber::Open(const std::string& name, PipelineOptions options) {
  NPUKIT_ASSIGN_OR_RETURN(ModelSource source, LazyModel::OpenSource(name, options));
  return Open(std::move(source), std::move(options));
}

absl::StatusOr<Transcriber> Transcriber::Open(ModelSource source, PipelineOptions options) {
  LazyModel model(std::move(source), std::move(options));
  NPUKIT_ASSIGN_OR_RETURN(speech::Recognizer recognizer, speech::Recognizer::Load(model));
  return Transcriber(std::make_unique<State>(std::move(model), std::move(recognizer)));
}

GenerationOptions& Transcriber::generation() { return state_->generation; }

int64_t Transcriber::sample_rate() const { return state_->recognizer.sample_rate(); }

absl::StatusOr<Transcript> Transcriber::Transcribe(std::span<const float> samples,
                                                   const TranscribeOptions& options) {
  return state_->recognizer.Transcribe(state_->model, generation(), samples, options);
}

absl::StatusOr<Transcript> Transcriber::TranscribeFile(const std::string& path,
                                                       const TranscribeOptions& options) {
  return state_->recognizer.TranscribeFile(state_->model, generation(), path, options);
}

absl::StatusOr<Model*> Transcriber::GetModel() {
  return state_->model.Get({.batch_size = generation().num_beams});
}

}  // namespace npukit
