#include "models/pipeline/generative_runner.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "models/families/processor.h"
#include "models/inputs/image_tokens.h"
#include "models/inputs/inputs.h"
#include "models/pipeline/teacher_forcing.h"
#include "sdk/base/status.h"
#include "sdk/runtime/engine.h"
#include "sdk/runtime/loaded_module.h"

namespace npukit {
namespace {

class GenerativeRunner final : public ModelRunner {
 public:
  GenerativeRunner(Decoder decoder, std::optional<Encoder> encoder,
                   std::shared_ptr<const ImageTextProcessor> images)
      : decoder_(std::move(decoder)), encoder_(std::move(encoder)), images_(std::move(images)) {}

  absl::StatusOr<TensorMap> Forward(const TensorMap& inputs,
                                    std::optional<int64_t> prefill_tokens) override;
  absl::StatusOr<std::vector<TensorMap>> ForwardRows(std::span<const TensorMap> inputs) override {
    return InvalidArgument("ForwardRows is for encoders, and this model generates; call Forward");
  }
  absl::StatusOr<std::vector<Request>> MakeRequests(const TensorMap& inputs,
                                                    const GenerationOptions& options) override;
  absl::StatusOr<std::vector<Completion>> Generate(std::vector<Request> requests) override;

  const Device& device() const override { return decoder_.device(); }
  Decoder* decoder() override { return &decoder_; }
  const Encoder* encoder() const override { return encoder_.has_value() ? &*encoder_ : nullptr; }

 private:
  // Whether the decoder cross-attends to the encoder's output, as in T5 and Whisper.
  bool is_seq2seq() const { return decoder_.geometry().encoder_length > 0; }

  // A request for each row, for a decoder-only or image-text model. This runs the vision tower.
  absl::StatusOr<std::vector<Request>> ReadPrompts(const TensorMap& inputs) const;

  // A request for each row, for an encoder-decoder model. This runs the encoder. The decoder starts
  // from "decoder_input_ids" or, if `inputs` has none, from `start_token`.
  absl::StatusOr<std::vector<Request>> ReadSeq2SeqPrompts(const TensorMap& inputs,
                                                          std::optional<int64_t> start_token) const;

  Decoder decoder_;
  std::optional<Encoder> encoder_;
  std::shared_ptr<const ImageTextProcessor> images_;
};

absl::Status AssignAdapters(const TensorMap& inputs, std::vector<Request>& requests) {
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<int32_t> ids,
                          ReadAdapterIds(inputs, std::ssize(requests)));
  for (size_t row = 0; row < ids.size(); ++row) requests[row].sequence.adapter = ids[row];
  return absl::OkStatus();
}

absl::Status RefuseVideoInputs(const TensorMap& inputs) {
  for (const char* name : {"pixel_values_videos", "video_grid_thw", "second_per_grid_ts"}) {
    if (inputs.contains(name))
      return Unsupported("the input `", name, "` is for videos, which are not implemented");
  }
  return absl::OkStatus();
}

absl::Status RefuseVideoToken(const TokenBatch& batch, int32_t token) {
  for (const Tokens& row : batch) {
    if (token < 0 || std::ranges::count(row.ids, token) == 0) continue;
    return Unsupported("the prompt has `video_token_id`, ", token, "; videos are not implemented");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Request>> GenerativeRunner::ReadPrompts(const TensorMap& inputs) const {
  std::vector<std::string_view> accepted = {"input_ids",    "inputs_embeds", "attention_mask",
                                            "position_ids", "adapter_ids",   "lora_int_ids"};
  if (images_ != nullptr) std::ranges::copy(images_->input_names(), std::back_inserter(accepted));
  NPUKIT_RETURN_IF_ERROR(RefuseVideoInputs(inputs));
  NPUKIT_RETURN_IF_ERROR(CheckInputNames(inputs, accepted));
  NPUKIT_ASSIGN_OR_RETURN(TokenBatch batch, ReadTokenBatch(inputs, ""));
  if (images_ != nullptr) {
    NPUKIT_RETURN_IF_ERROR(RefuseVideoToken(batch, images_->video_token()));
    std::vector<Tensor> features;
    if (inputs.contains("pixel_values")) {
      const auto tower = [&](const TensorMap& pixels) { return encoder_->Run(pixels); };
      NPUKIT_ASSIGN_OR_RETURN(features, images_->Features(inputs, tower));
    }
    NPUKIT_RETURN_IF_ERROR(InsertImages(features, images_->image_token(), batch));
    NPUKIT_RETURN_IF_ERROR(images_->Complete(inputs, batch));
  }
  std::vector<Request> requests;
  for (Tokens& tokens : batch) {
    if (images_ != nullptr && !images_->bidirectional()) tokens.bidirectional.clear();
    requests.push_back({.prompt = std::move(tokens)});
  }
  NPUKIT_RETURN_IF_ERROR(AssignAdapters(inputs, requests));
  return requests;
}

absl::StatusOr<std::vector<Request>> GenerativeRunner::ReadSeq2SeqPrompts(
    const TensorMap& inputs, std::optional<int64_t> start_token) const {
  NPUKIT_RETURN_IF_ERROR(CheckInputNames(
      inputs, std::to_array<std::string_view>({encoder_->input_name(), "attention_mask",
                                               "decoder_input_ids", "decoder_attention_mask",
                                               "adapter_ids", "lora_int_ids"})));
  TokenBatch batch;
  const bool given = inputs.contains("decoder_input_ids") || !start_token.has_value();
  if (given) {
    NPUKIT_ASSIGN_OR_RETURN(batch, ReadTokenBatch(inputs, "decoder_"));
  }
  NPUKIT_ASSIGN_OR_RETURN(std::vector<SequenceOptions> encoded, encoder_->RunForDecoder(inputs));
  if (!given) batch.assign(encoded.size(), {.ids = {static_cast<int32_t>(*start_token)}});
  if (batch.size() != encoded.size()) {
    return InvalidArgument("`decoder_input_ids` has ", batch.size(), " rows, and `",
                           encoder_->input_name(), "` has ", encoded.size());
  }
  std::vector<Request> requests;
  for (size_t row = 0; row < batch.size(); ++row) {
    Tokens& tokens = batch[row];
    if (!std::ranges::is_sorted(tokens.mask, std::greater<>())) {
      return InvalidArgument("`decoder_attention_mask` may mask only the end of a row");
    }
    for (int32_t position = 0; position < tokens.size(); ++position)
      tokens.positions.push_back(position);
    requests.push_back({.prompt = std::move(tokens), .sequence = std::move(encoded[row])});
  }
  return requests;
}

absl::StatusOr<TensorMap> GenerativeRunner::Forward(const TensorMap& inputs,
                                                    std::optional<int64_t> prefill_tokens) {
  if (is_seq2seq()) {
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Request> requests,
                            ReadSeq2SeqPrompts(inputs, std::nullopt));
    return TeacherForce(decoder_, requests, requests[0].prompt.size() - 1);
  }
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<Request> requests, ReadPrompts(inputs));
  const int64_t length =
      inputs.contains("input_ids") ? inputs.at("input_ids").dim(-1) : requests[0].prompt.size();
  const int64_t prefilled = prefill_tokens.value_or(length);
  if (prefilled < 1 || prefilled > length) {
    return InvalidArgument("`prefill_tokens` is ", prefilled, "; it must be from 1 to the ", length,
                           " tokens of the input");
  }
  return TeacherForce(decoder_, requests, length - prefilled);
}

absl::StatusOr<std::vector<Request>> GenerativeRunner::MakeRequests(
    const TensorMap& inputs, const GenerationOptions& options) {
  const UsageMeter meter(encoder_.has_value() ? encoder_->device() : decoder_.device(),
                         usage().prefill);
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Request> requests,
                          is_seq2seq() ? ReadSeq2SeqPrompts(inputs, options.decoder_start_token_id)
                                       : ReadPrompts(inputs));
  for (Request& request : requests) {
    request.prompt = request.prompt.Sub(request.prompt.LeftPadding(), request.prompt.size());
    request.options = options;
  }
  return requests;
}

absl::StatusOr<std::vector<Completion>> GenerativeRunner::Generate(std::vector<Request> requests) {
  Engine engine(decoder_);
  for (Request& request : requests)
    NPUKIT_RETURN_IF_ERROR(engine.Submit(std::move(request)).status());
  std::vector<Completion> completions(requests.size());
  while (!engine.idle()) {
    for (Completion& completion : engine.Step()) {
      NPUKIT_RETURN_IF_ERROR(completion.status);
      const RequestId id = completion.id;
      completions[id] = std::move(completion);
    }
  }
  usage() += engine.usage();
  return completions;
}

absl::StatusOr<Encoder> LoadEncoder(const Package& package, const Device& decoder_device,
                                    const Plugin& plugin, const std::optional<Plugin>& own_plugin) {
  const ModuleOptions options = package.options.encoder.value_or(package.options.decoder);
  if (own_plugin.has_value() || options.device_map != package.options.decoder.device_map) {
    NPUKIT_ASSIGN_OR_RETURN(const Device own, OpenDevice(own_plugin.value_or(plugin), options));
    return Encoder::Load(*package.encoder, own);
  }
  NPUKIT_RETURN_IF_ERROR(
      CheckFits(package.decoder.BytesPerChip() + package.encoder->BytesPerChip(), decoder_device));
  return Encoder::Load(*package.encoder, decoder_device);
}

}  // namespace

absl::StatusOr<std::unique_ptr<ModelRunner>> LoadGenerativeRunner(
    const Package& package, const Plugin& device, const std::optional<Plugin>& encoder_device) {
  NPUKIT_ASSIGN_OR_RETURN(auto images, MakeImageTextProcessor(package.config));
  NPUKIT_ASSIGN_OR_RETURN(const Device main, OpenDevice(device, package.options.decoder));
  std::optional<Encoder> encoder;
  if (package.encoder.has_value()) {
    NPUKIT_ASSIGN_OR_RETURN(encoder, LoadEncoder(package, main, device, encoder_device));
  }
  NPUKIT_ASSIGN_OR_RETURN(Decoder decoder, Decoder::Load(package, main));
  if (!encoder.has_value() && (images != nullptr || decoder.geometry().encoder_length > 0))
    return absl::DataLossError("the package lacks its encoder");
  return std::make_unique<GenerativeRunner>(std::move(decoder), std::move(encoder),
                                            std::move(images));
}

}  // namespace npukit
