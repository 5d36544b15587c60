#include "models/pipeline/model.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "models/families/processor.h"
#include "models/inputs/image_tokens.h"
#include "models/inputs/inputs.h"
#include "models/pipeline/one_pass.h"
#include "models/pipeline/teacher_forcing.h"
#include "sdk/base/status.h"
#include "sdk/runtime/engine.h"
#include "sdk/runtime/loaded_module.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

absl::Status AssignAdapters(const TensorMap& inputs, std::vector<Request>& requests) {
  // The second is optimum-rbln's name for it.
  for (const char* name : {"adapter_ids", "lora_int_ids"}) {
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<int32_t> ids,
                            ReadIntegers(inputs, name, {std::ssize(requests)}));
    for (size_t row = 0; row < ids.size(); ++row) requests[row].sequence.adapter = ids[row];
  }
  return absl::OkStatus();
}

absl::Status DoesNotGenerate() {
  return InvalidArgument("this model runs in one pass, and generates nothing; call Forward");
}

}  // namespace

absl::StatusOr<Model> Model::Load(const Package& package, const Plugin& device,
                                  const std::optional<Plugin>& encoder_device) {
  Model model;
  if (package.program.has_value()) {
    if (encoder_device.has_value())
      return InvalidArgument(
          "this model runs in one pass, on one device; drop the encoder's device");
    NPUKIT_ASSIGN_OR_RETURN(OnePass pass, OnePass::Load(package, device));
    model.one_pass_ = std::make_shared<const OnePass>(std::move(pass));
    return model;
  }
  NPUKIT_ASSIGN_OR_RETURN(model.images_, MakeImageTextProcessor(package.config));
  NPUKIT_ASSIGN_OR_RETURN(const Device main, OpenDevice(device, package.options.decoder));
  if (package.encoder.has_value()) {
    const ModuleOptions options = package.options.encoder.value_or(package.options.decoder);
    Device own = main;
    if (encoder_device.has_value() || options.device_map != package.options.decoder.device_map) {
      NPUKIT_ASSIGN_OR_RETURN(own, OpenDevice(encoder_device.value_or(device), options));
    } else {
      NPUKIT_RETURN_IF_ERROR(
          CheckFits(package.decoder.BytesPerChip() + package.encoder->BytesPerChip(), main));
    }
    NPUKIT_ASSIGN_OR_RETURN(Encoder encoder, Encoder::Load(*package.encoder, own));
    model.encoder_ = std::make_unique<Encoder>(std::move(encoder));
  }
  NPUKIT_ASSIGN_OR_RETURN(Decoder decoder, Decoder::Load(package, main));
  model.decoder_ = std::make_unique<Decoder>(std::move(decoder));
  if (model.encoder_ == nullptr &&
      (model.images_ != nullptr || model.decoder_->geometry().encoder_length > 0)) {
    return absl::DataLossError("the package lacks its encoder");
  }
  return model;
}

const Device& Model::device() const {
  return is_one_pass() ? one_pass_->device() : decoder_->device();
}

absl::StatusOr<std::vector<Request>> Model::ReadPrompts(const TensorMap& inputs) const {
  std::vector<std::string_view> accepted = {"input_ids",    "inputs_embeds", "attention_mask",
                                            "position_ids", "adapter_ids",   "lora_int_ids"};
  if (images_ != nullptr) std::ranges::copy(images_->input_names(), std::back_inserter(accepted));
  NPUKIT_RETURN_IF_ERROR(CheckInputNames(inputs, accepted));
  NPUKIT_ASSIGN_OR_RETURN(TokenBatch batch, ReadTokenBatch(inputs, ""));
  if (images_ != nullptr) {
    std::vector<Tensor> features;
    if (inputs.contains("pixel_values")) {
      const auto tower = [&](const TensorMap& pixels) { return encoder_->Run(pixels); };
      NPUKIT_ASSIGN_OR_RETURN(features, images_->Features(inputs, tower));
    }
    NPUKIT_RETURN_IF_ERROR(InsertImages(features, images_->image_token(), batch));
  }
  std::vector<Request> requests;
  for (Tokens& tokens : batch) {
    if (images_ != nullptr && !images_->bidirectional()) tokens.bidirectional.clear();
    requests.push_back({.prompt = std::move(tokens)});
  }
  NPUKIT_RETURN_IF_ERROR(AssignAdapters(inputs, requests));
  return requests;
}

absl::StatusOr<std::vector<Request>> Model::ReadPairs(const TensorMap& inputs,
                                                      std::optional<int64_t> start_token) const {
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
  NPUKIT_RETURN_IF_ERROR(AssignAdapters(inputs, requests));
  return requests;
}

absl::StatusOr<TensorMap> Model::Forward(const TensorMap& inputs, const ForwardOptions& options) {
  if (is_one_pass()) {
    if (options.prefill_tokens.has_value())
      return InvalidArgument("`prefill_tokens` is for decoders; this model runs in one pass");
    const UsageMeter meter(device(), usage_.prefill);
    return one_pass_->Forward(inputs);
  }
  if (decoder_->geometry().encoder_length > 0) {
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Request> requests, ReadPairs(inputs, std::nullopt));
    return TeacherForce(*decoder_, requests, requests[0].prompt.size() - 1);
  }
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<Request> requests, ReadPrompts(inputs));
  const int64_t length =
      inputs.contains("input_ids") ? inputs.at("input_ids").dim(-1) : requests[0].prompt.size();
  const int64_t prefilled = options.prefill_tokens.value_or(length);
  if (prefilled < 1 || prefilled > length) {
    return InvalidArgument("`prefill_tokens` is ", prefilled, "; it must be from 1 to the ", length,
                           " tokens of the input");
  }
  return TeacherForce(*decoder_, requests, length - prefilled);
}

absl::StatusOr<std::vector<Request>> Model::MakeRequests(const TensorMap& inputs,
                                                         const GenerationOptions& options) {
  if (is_one_pass()) return DoesNotGenerate();
  const UsageMeter meter(encoder_ != nullptr ? encoder_->device() : decoder_->device(),
                         usage_.prefill);
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Request> requests,
                          decoder_->geometry().encoder_length > 0
                              ? ReadPairs(inputs, options.decoder_start_token_id)
                              : ReadPrompts(inputs));
  for (Request& request : requests) {
    request.prompt = request.prompt.Sub(request.prompt.LeftPadding(), request.prompt.size());
    request.options = options;
  }
  return requests;
}

absl::StatusOr<std::vector<Completion>> Model::Generate(std::vector<Request> requests) {
  if (is_one_pass()) return DoesNotGenerate();
  Engine engine(*decoder_);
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
  usage_.prefill += engine.usage().prefill;
  usage_.decode += engine.usage().decode;
  usage_.decode_steps += engine.usage().decode_steps;
  return completions;
}

Sizing SizingFor(const TensorMap& inputs) {
  // The rows and the tokens of an input; zeros if it is absent.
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
  // A model that generates has a row for each prompt, whatever its images.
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
