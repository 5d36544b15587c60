#include "models/tasks/predictor.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "models/pipeline/model.h"
#include "models/pipeline/one_pass.h"
#include "models/tasks/task.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit {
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

// A ranking of NaNs would look like an answer.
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

struct Predictor::State {
  absl::Status LoadFor(std::span<const TensorMap> inputs) {
    // Inputs of any one model have a length or a size, and zeros for the others.
    Sizing sizing = SizingFor(inputs[0]);
    for (const TensorMap& row : inputs) {
      sizing.enc_seq_len = std::max(sizing.enc_seq_len, SizingFor(row).enc_seq_len);
      sizing.samples = std::max(sizing.samples, SizingFor(row).samples);
    }
    const int64_t length = std::max(sizing.enc_seq_len, sizing.samples);
    const int64_t compiled = model.has_value() ? model->options().max_seq_len : 0;
    if (model.has_value() && (compiled == 0 || length <= compiled)) return absl::OkStatus();
    NPUKIT_ASSIGN_OR_RETURN(const Package package,
                            source.Compile(options.compile, sizing, options.device));
    if (model.has_value() && package.options == model->options()) return absl::OkStatus();
    model.reset();
    NPUKIT_ASSIGN_OR_RETURN(model, OnePass::Load(package, options.device));
    return absl::OkStatus();
  }

  ModelSource source;
  PipelineOptions options;
  Medium medium;
  tasks::Task task;
  std::optional<OnePass> model;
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
  NPUKIT_ASSIGN_OR_RETURN(ModelSource source,
                          ModelSource::Open(name, {.progress = options.progress}));
  return Open(std::move(source), std::move(options));
}

absl::StatusOr<Predictor> Predictor::Open(ModelSource source, PipelineOptions options) {
  if (!source.config().is_object())
    return InvalidArgument("an exported program takes tensors; use Model::Forward");
  if (options.encoder_device.has_value())
    return InvalidArgument("this model runs in one pass, on one device; drop the encoder's device");
  tasks::Subject subject{.folder = source.folder(),
                         .config = {source.config(), JoinPath(source.folder(), "config.json")},
                         .options = options.compile};
  NPUKIT_ASSIGN_OR_RETURN(subject.input, ReadPassInput(subject.config));
  // This finds any fault in the options or the weights' names before a query is read.
  NPUKIT_ASSIGN_OR_RETURN(const Package sketch,
                          source.Compile(options.compile, {}, options.device));
  if (source.is_package()) subject.options = sketch.options;
  subject.options.output = sketch.options.output;
  const Medium medium = MediumOf(subject.input);
  NPUKIT_ASSIGN_OR_RETURN(tasks::Task task, medium == Medium::kText
                                                ? tasks::LoadTextTask(subject)
                                                : tasks::LoadMediaTask(subject));
  return Predictor(
      std::make_unique<State>(std::move(source), std::move(options), medium, std::move(task)));
}

Medium Predictor::medium() const { return state_->medium; }

const Device* Predictor::device() const {
  return state_->model.has_value() ? &state_->model->device() : nullptr;
}

Usage Predictor::TakeUsage() { return std::exchange(state_->usage, {}); }

absl::StatusOr<Prediction> Predictor::Predict(const Query& query) {
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Prediction> predictions, PredictBatch({&query, 1}));
  return std::move(predictions[0]);
}

absl::StatusOr<std::vector<Prediction>> Predictor::PredictBatch(std::span<const Query> queries) {
  std::vector<tasks::Job> jobs;
  std::vector<TensorMap> inputs;
  for (const Query& query : queries) {
    NPUKIT_RETURN_IF_ERROR(Validate(query, medium()));
    NPUKIT_ASSIGN_OR_RETURN(jobs.emplace_back(), state_->task(query));
    inputs.insert(inputs.end(), jobs.back().inputs.begin(), jobs.back().inputs.end());
  }
  std::vector<Prediction> predictions;
  if (inputs.empty()) return predictions;
  NPUKIT_RETURN_IF_ERROR(state_->LoadFor(inputs));
  std::vector<TensorMap> outputs;
  {
    const UsageMeter meter(*device(), state_->usage);
    NPUKIT_ASSIGN_OR_RETURN(outputs, state_->model->ForwardRows(inputs));
  }
  NPUKIT_RETURN_IF_ERROR(CheckFinite(outputs));
  std::span<const TensorMap> rest = outputs;
  for (const tasks::Job& job : jobs) {
    predictions.push_back(job.finish(rest.first(job.inputs.size())));
    rest = rest.subspan(job.inputs.size());
  }
  return predictions;
}

}  // namespace npukit
