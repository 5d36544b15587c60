#include "models/tasks/predictor.h"

#include <utility>

#include "models/pipeline/lazy_model.h"
#include "models/tasks/task.h"
#include "sdk/base/status.h"

namespace npukit {

struct Predictor::State {
  LazyModel model;
  tasks::Task task;

  // Kept here, since a model's own count ends when it is replaced by a larger one.
  Usage usage;
};

Predictor::Predictor(std::unique_ptr<State> state) : state_(std::move(state)) {}
Predictor::Predictor(Predictor&& other) noexcept = default;
Predictor& Predictor::operator=(Predictor&& other) noexcept = default;
Predictor::~Predictor() = default;

bool Predictor::Accepts(const ModelSource& source) {
  return source.config().is_object() && !source.generates();
}

absl::StatusOr<Predictor> Predictor::Open(const std::string& name, PipelineOptions options) {
  NPUKIT_ASSIGN_OR_RETURN(ModelSource source, LazyModel::OpenSource(name, options));
  return Open(std::move(source), std::move(options));
}

absl::StatusOr<Predictor> Predictor::Open(ModelSource source, PipelineOptions options) {
  if (!source.config().is_object())
    return InvalidArgument("an exported program takes tensors; use Model::Forward");
  LazyModel model(std::move(source), std::move(options));
  NPUKIT_ASSIGN_OR_RETURN(tasks::Task task, tasks::Task::Load(model));
  return Predictor(std::make_unique<State>(std::move(model), std::move(task)));
}

Medium Predictor::medium() const { return state_->task.medium(); }

const Device* Predictor::device() const {
  const Model* loaded = state_->model.loaded();
  return loaded != nullptr ? &loaded->device() : nullptr;
}

Usage Predictor::TakeUsage() { return std::exchange(state_->usage, {}); }

absl::StatusOr<Prediction> Predictor::Predict(const Query& query) {
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Prediction> predictions, PredictBatch({&query, 1}));
  return std::move(predictions[0]);
}

absl::StatusOr<std::vector<Prediction>> Predictor::PredictBatch(std::span<const Query> queries) {
  auto predictions = state_->task.Predict(state_->model, queries);
  if (Model* loaded = state_->model.loaded()) state_->usage += loaded->TakeUsage().prefill;
  return predictions;
}

}  // namespace npukit
