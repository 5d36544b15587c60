// A task turns a query into inputs for a model, and their outputs into a prediction.
#ifndef NPUKIT_MODELS_TASKS_TASK_H_
#define NPUKIT_MODELS_TASKS_TASK_H_

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "models/families/encoder_only.h"
#include "models/tasks/prediction.h"
#include "sdk/base/settings.h"
#include "sdk/compiler/options.h"

namespace npukit::tasks {

struct Job {
  // Each is one row, with its batch axis.
  std::vector<TensorMap> inputs;

  // Gets the outputs of each, without that axis.
  std::function<Prediction(std::span<const TensorMap> outputs)> finish;
};

using Task = std::function<absl::StatusOr<Job>(const Query& query)>;

struct Subject {
  // Holds the tokenizer and the processor's files.
  std::string folder;
  Settings config;
  EncoderInput input;

  // With the head chosen. A size that is still open will follow the inputs.
  CompileOptions options;
};

absl::StatusOr<Task> LoadTextTask(const Subject& subject);
absl::StatusOr<Task> LoadMediaTask(const Subject& subject);

inline Prediction GiveFeatures(std::span<const TensorMap> outputs) {
  return {.features = outputs[0]};
}

}  // namespace npukit::tasks

#endif  // NPUKIT_MODELS_TASKS_TASK_H_
