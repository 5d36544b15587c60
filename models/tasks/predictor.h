// From a text, an image or a sound to what an encoder's head makes of it: labels, an answer, filled
// masks, entities, a transcript or features. It is the part of Session that runs encoders, with
// more control over each query: how many results to give, and whether to truncate. Public API.
//
//   auto predictor = Predictor::Open("microsoft/resnet-50", {.device = SimulatorPlugin()});
//   std::cout << predictor->Predict({.file = "cat.jpg"})->text;
#ifndef NPUKIT_MODELS_TASKS_PREDICTOR_H_
#define NPUKIT_MODELS_TASKS_PREDICTOR_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "models/pipeline/pipeline.h"
#include "models/pipeline/source.h"
#include "models/tasks/prediction.h"
#include "sdk/runtime/usage.h"

namespace npukit {

// A checkpoint is compiled at the first query, and again if a later one is longer where the options
// leave the length open. It serves one call at a time.
class Predictor {
 public:
  // Whether this is an encoder such as BERT, ResNet or Wav2Vec2, as a checkpoint or a package.
  static bool Accepts(const ModelSource& source);

  // `name` is a checkpoint folder, a hub id or a package.
  static absl::StatusOr<Predictor> Open(const std::string& name, PipelineOptions options);
  static absl::StatusOr<Predictor> Open(ModelSource source, PipelineOptions options);

  Predictor(Predictor&& other) noexcept;
  Predictor& operator=(Predictor&& other) noexcept;
  ~Predictor();

  Medium medium() const;

  absl::StatusOr<Prediction> Predict(const Query& query);

  // The queries share batches. A batch is one row, unless the options set `batch_size`.
  absl::StatusOr<std::vector<Prediction>> PredictBatch(std::span<const Query> queries);

  // Null until the model has been loaded.
  const Device* device() const;

  // The time that the model has taken since the last call of this.
  Usage TakeUsage();

 private:
  struct State;

  explicit Predictor(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_TASKS_PREDICTOR_H_
