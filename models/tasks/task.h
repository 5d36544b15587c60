// What an encoder's head is for, from a query to a prediction. As in transformers' pipelines, a
// task preprocesses the query into the model's inputs, and postprocesses the model's outputs.
#ifndef NPUKIT_MODELS_TASKS_TASK_H_
#define NPUKIT_MODELS_TASKS_TASK_H_

#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "models/families/encoder_only.h"
#include "models/pipeline/lazy_model.h"
#include "models/tasks/prediction.h"
#include "sdk/base/settings.h"
#include "sdk/compiler/options.h"

namespace npukit::tasks {

// One query, ready for the model.
struct Preprocessed {
  // One row each, with a batch axis of 1. A long passage or recording makes several.
  std::vector<TensorMap> inputs;

  // Takes the model's outputs for each of `inputs`, without the batch axis.
  std::function<Prediction(std::span<const TensorMap> outputs)> postprocess;
};

using Preprocessor = std::function<absl::StatusOr<Preprocessed>(const Query& query)>;

class Task {
 public:
  // The task of the model's head. The model is not loaded yet, but a fault in its options or in the
  // names of its weights is already an error.
  static absl::StatusOr<Task> Load(const LazyModel& model);

  Medium medium() const { return medium_; }

  // The queries share batches. `model` is the one that Load was given.
  absl::StatusOr<std::vector<Prediction>> Predict(LazyModel& model,
                                                  std::span<const Query> queries) const;

 private:
  Task(Medium medium, Preprocessor preprocess)
      : medium_(medium), preprocess_(std::move(preprocess)) {}

  Medium medium_;
  Preprocessor preprocess_;
};

// What a preprocessor must know of its model.
struct TaskModel {
  // The folder that holds the files of the tokenizer and the processor.
  std::string folder;
  Settings config;
  EncoderInput input;

  // `output` names the head. A size of 0 is still open, and will follow the inputs.
  CompileOptions options;
};

// In text_task.cc, and for images and audio, in media_task.cc.
absl::StatusOr<Preprocessor> LoadTextTask(const TaskModel& model);
absl::StatusOr<Preprocessor> LoadMediaTask(const TaskModel& model);

// The postprocessing of a model without a head.
inline Prediction ExtractFeatures(std::span<const TensorMap> outputs) {
  return {.features = outputs[0]};
}

}  // namespace npukit::tasks

#endif  // NPUKIT_MODELS_TASKS_TASK_H_
