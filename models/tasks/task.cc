#include "models/tasks/task.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/pipeline/forward_runner.h"
#include "models/pipeline/model.h"
#include "sdk/base/status.h"

namespace npukit::tasks {
namespace {

Medium MediumOf(const EncoderInput& input) {
  if (std::holds_alternative<TextInput>(input)) return Medium::kText;
  return std::holds_alternative<ImageInput>(input) ? Medium::kImage : Medium::kAudio;
}

absl::Status Validate(const Query& query, Medium medium) {
  if (query.top_k.value_or(0) < 0 || query.top_k > Settings::kMaxSize)
    return InvalidArgument("`top_k` is ", *query.top_k, "; it must be from 0 to ",
                           Settings::kMaxSize);
  const bool has_text = !query.text.empty() || query.context.has_value();
  if (medium == Medium::kText ? query.file.empty() : !has_text && !query.file.empty())
    return absl::OkStatus();
  return InvalidArgument(medium == Medium::kText ? "this model takes text, and no file"
                                                 : "this model takes a file, and no text");
}

// NaNs can be ranked like any scores, and the result would look like an answer, so they are
// refused.
absl::Status CheckFinite(std::span<const TensorMap> rows) {
  for (const TensorMap& outputs : rows) {
    for (const auto& [name, tensor] : outputs) {
      const Tensor floats = tensor.As(DType::kF32);
      if (std::ranges::all_of(floats.values<float>(), [](float x) { return std::isfinite(x); }))
        continue;
      return InvalidArgument("the model's `", name,
                             "` are not finite; check its weights, or try a wider precision");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Task> Task::Load(const LazyModel& model) {
  const ModelSource& source = model.source();
  const PipelineOptions& options = model.options();
  if (options.encoder_device.has_value())
    return InvalidArgument("this model runs in one pass, on one device; drop the encoder's device");
  TaskModel task{.folder = source.folder(), .config = model.config(), .options = options.compile};
  NPUKIT_ASSIGN_OR_RETURN(task.input, ReadEncoderInput(task.config));
  // A trial compilation at the default sizes reads no weights. It chooses the head, and finds any
  // fault in the options or in the weights' names before a query is read.
  NPUKIT_ASSIGN_OR_RETURN(const Package trial, source.Compile(options.compile, {}, options.device));
  if (source.is_package()) task.options = trial.options;
  task.options.output = trial.options.output;
  const Medium medium = MediumOf(task.input);
  NPUKIT_ASSIGN_OR_RETURN(Preprocessor preprocess,
                          medium == Medium::kText ? LoadTextTask(task) : LoadMediaTask(task));
  return Task(medium, std::move(preprocess));
}

absl::StatusOr<std::vector<Prediction>> Task::Predict(LazyModel& model,
                                                      std::span<const Query> queries) const {
  std::vector<Preprocessed> prepared;
  std::vector<TensorMap> inputs;
  for (const Query& query : queries) {
    NPUKIT_RETURN_IF_ERROR(Validate(query, medium_));
    NPUKIT_ASSIGN_OR_RETURN(prepared.emplace_back(), preprocess_(query));
    inputs.insert(inputs.end(), prepared.back().inputs.begin(), prepared.back().inputs.end());
  }
  std::vector<Prediction> predictions;
  if (inputs.empty()) return predictions;
  Sizing sizing;
  for (const TensorMap& row : inputs) sizing = Larger(sizing, SizingFor(row));
  NPUKIT_ASSIGN_OR_RETURN(Model* const loaded, model.Get(sizing));
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<TensorMap> outputs, loaded->ForwardRows(inputs));
  NPUKIT_RETURN_IF_ERROR(CheckFinite(outputs));
  std::span<const TensorMap> rest = outputs;
  for (const Preprocessed& query : prepared) {
    predictions.push_back(query.postprocess(rest.first(query.inputs.size())));
    rest = rest.subspan(query.inputs.size());
  }
  return predictions;
}

}  // namespace npukit::tasks
