#include "models/pipeline/model.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/log/check.h"
#include "models/pipeline/forward_runner.h"
#include "models/pipeline/generative_runner.h"
#include "models/pipeline/model_runner.h"
#include "sdk/base/status.h"

namespace npukit {

Model::Model(std::unique_ptr<ModelRunner> runner) : runner_(std::move(runner)) {}
Model::Model(Model&& other) noexcept = default;
Model& Model::operator=(Model&& other) noexcept = default;
Model::~Model() = default;

absl::StatusOr<Model> Model::Load(const Package& package, const Plugin& device,
                                  const std::optional<Plugin>& encoder_device) {
  const bool generates = !package.program.has_value();
  if (!generates && encoder_device.has_value())
    return InvalidArgument("this model runs in one pass, on one device; drop the encoder's device");
  NPUKIT_ASSIGN_OR_RETURN(std::unique_ptr<ModelRunner> runner,
                          generates ? LoadGenerativeRunner(package, device, encoder_device)
                                    : LoadForwardRunner(package, device));
  return Model(std::move(runner));
}

absl::StatusOr<TensorMap> Model::Forward(const TensorMap& inputs, const ForwardOptions& options) {
  return runner_->Forward(inputs, options.prefill_tokens);
}

absl::StatusOr<std::vector<TensorMap>> Model::ForwardRows(std::span<const TensorMap> inputs) {
  return runner_->ForwardRows(inputs);
}

absl::StatusOr<std::vector<Request>> Model::MakeRequests(const TensorMap& inputs,
                                                         const GenerationOptions& options) {
  return runner_->MakeRequests(inputs, options);
}

absl::StatusOr<std::vector<Completion>> Model::Generate(std::vector<Request> requests) {
  return runner_->Generate(std::move(requests));
}

bool Model::is_one_pass() const { return runner_->decoder() == nullptr; }

const Device& Model::device() const { return runner_->device(); }

Decoder& Model::decoder() {
  CHECK(!is_one_pass()) << "this model generates nothing, and has no decoder";
  return *runner_->decoder();
}

const Encoder* Model::encoder() const { return runner_->encoder(); }

GenerationUsage Model::TakeUsage() { return std::exchange(runner_->usage(), {}); }

Sizing SizingFor(const TensorMap& inputs) {
  // The number of rows of an input and the length of each, or zeros if it is absent.
  const auto extent = [&](const char* name) -> std::pair<int64_t, int64_t> {
    const auto found = inputs.find(name);
    if (found == inputs.end() || found->second.rank() == 0) return {};
    const Shape& shape = found->second.shape();
    return shape.size() == 1 ? std::pair(int64_t{1}, shape[0]) : std::pair(shape[0], shape[1]);
  };
  const auto [rows, tokens] = std::max(extent("input_ids"), extent("inputs_embeds"));
  const auto [pairs, decoder_tokens] = extent("decoder_input_ids");
  Sizing sizing{.batch_size = std::max(rows, pairs),
                .seq_len = pairs > 0 ? decoder_tokens : tokens,
                .enc_seq_len = tokens};
  if (inputs.contains("input_values"))
    std::tie(sizing.batch_size, sizing.samples) = extent("input_values");
  // Images count as rows only in a model without text. In an image-text model, each prompt is one
  // row, however many images it has.
  if (const auto images = inputs.find("pixel_values");
      images != inputs.end() && images->second.rank() == 4 && sizing.batch_size == 0) {
    sizing.batch_size = images->second.dim(0);
    sizing.image_height = images->second.dim(2);
    sizing.image_width = images->second.dim(3);
  }
  if (const auto positions = inputs.find("position_ids"); positions != inputs.end()) {
    for (const int64_t position : positions->second.ToInts())
      sizing.seq_len = std::max(sizing.seq_len, position + 1);
  }
  return sizing;
}

}  // namespace npukit
