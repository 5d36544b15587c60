#include "models/speech/window_decoder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/pipeline/teacher_forcing.h"
#include "models/speech/alignment.h"
#include "sdk/base/status.h"
#include "sdk/runtime/logits.h"
#include "sdk/runtime/signature.h"
#include "sdk/tensor/layout.h"

namespace npukit::speech {

absl::StatusOr<WindowDecoder> WindowDecoder::Encode(Model& model, const SpeechConfig& config,
                                                    const Tensor& features, int32_t adapter) {
  const Tensor padded = Pad(features, 1, 0, WindowFrames(model) - features.dim(1));
  NPUKIT_ASSIGN_OR_RETURN(
      std::vector<Request> requests,
      model.MakeRequests({{"input_features", Stack({&padded, 1})},
                          {"adapter_ids", Tensor::FromInts({1}, {&adapter, 1})}},
                         {.decoder_start_token_id = config.start_token}));
  return WindowDecoder(model, config, std::move(requests[0].sequence));
}

absl::StatusOr<int32_t> WindowDecoder::DetectLanguage() const {
  Request request{.prompt = {.ids = {config_->start_token}}, .options = {.max_new_tokens = 1}};
  request.adjust_scores = [this](std::span<const int32_t>, std::span<float> scores) {
    std::vector<float> kept(scores.size(), kForbidden);
    for (const auto& [code, id] : config_->tokens_by_language) kept[id] = scores[id];
    std::ranges::copy(kept, scores.begin());
  };
  NPUKIT_ASSIGN_OR_RETURN(const Completion completion, Generate(std::move(request)));
  return completion.tokens[0].id;
}

absl::StatusOr<double> WindowDecoder::NoSpeechProbability(std::vector<int32_t> prompt) const {
  if (config_->no_timestamps_token.value_or(0) == 0)
    return InvalidArgument(
        "`no_speech_threshold` needs a `no_timestamps_token_id` in generation_config.json");
  double probability = 0;
  Request request{.prompt = {.ids = std::move(prompt)}, .options = {.max_new_tokens = 1}};
  request.adjust_scores = [&](std::span<const int32_t>, std::span<float> scores) {
    probability = std::exp(scores[*config_->no_timestamps_token - 1] - LogSumExp(scores));
  };
  NPUKIT_RETURN_IF_ERROR(Generate(std::move(request)).status());
  return probability;
}

absl::StatusOr<Completion> WindowDecoder::Generate(Request request) const {
  request.sequence = encoded_;
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Completion> done, model_->Generate({std::move(request)}));
  return std::move(done[0]);
}

absl::StatusOr<std::vector<int64_t>> WindowDecoder::Align(const std::vector<int32_t>& prompt,
                                                          const std::vector<int32_t>& generated,
                                                          int64_t positions) const {
  // The last token is never fed back, so it has no attention and shares the time before it.
  const int64_t fed = std::ssize(generated) - 1;
  if (fed < 1 || positions < 1) return std::vector<int64_t>(generated.size());
  Request request{.prompt = {.ids = prompt}, .sequence = encoded_};
  request.prompt.ids.insert(request.prompt.ids.end(), generated.begin(), generated.end() - 1);
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap outputs,
                          TeacherForce(model_->decoder(), {&request, 1}, fed));
  const auto found = outputs.find(signature::kCrossAttention);
  if (found == outputs.end()) return absl::DataLossError("the decoder lacks its alignment output");
  const Tensor attention = found->second.Row(0).Rows(1, fed);
  std::vector<int64_t> starts = AlignTokens(
      Slice(attention, 2, 0, std::min(positions, attention.dim(2))), config_->median_filter_width);
  starts.push_back(starts.back());
  return starts;
}

}  // namespace npukit::speech
