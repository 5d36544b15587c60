#ifndef NPUKIT_MODELS_SPEECH_WINDOW_DECODER_H_
#define NPUKIT_MODELS_SPEECH_WINDOW_DECODER_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "models/pipeline/model.h"
#include "models/speech/speech_config.h"
#include "sdk/runtime/request.h"
#include "sdk/tensor/tensor.h"

namespace npukit::speech {

// One window of audio, encoded once, and what the decoder can be asked about it.
class WindowDecoder {
 public:
  // `features` is f32[bins, frames], and is padded with zeros to what the encoder takes. `model`
  // and `config` must outlive the result.
  static absl::StatusOr<WindowDecoder> Encode(Model& model, const SpeechConfig& config,
                                              const Tensor& features, int32_t adapter);

  // The token of the likeliest language.
  absl::StatusOr<int32_t> DetectLanguage() const;

  // The probability that <|nospeech|> follows `prompt`, which ends with the start token.
  absl::StatusOr<double> NoSpeechProbability(std::vector<int32_t> prompt) const;

  // Runs `request` on this audio.
  absl::StatusOr<Completion> Generate(Request request) const;

  // The encoder position at which each token of `generated` begins. Only the first `positions`
  // positions hold audio and are considered. If there are none, every token begins at 0.
  absl::StatusOr<std::vector<int64_t>> Align(const std::vector<int32_t>& prompt,
                                             const std::vector<int32_t>& generated,
                                             int64_t positions) const;

 private:
  WindowDecoder(Model& model, const SpeechConfig& config, SequenceOptions encoded)
      : model_(&model), config_(&config), encoded_(std::move(encoded)) {}

  Model* model_;
  const SpeechConfig* config_;
  SequenceOptions encoded_;
};

// The log-mel frames that the model's encoder takes at once.
inline int64_t WindowFrames(const Model& model) { return model.encoder()->input_type().dim(-1); }

}  // namespace npukit::speech

#endif  // NPUKIT_MODELS_SPEECH_WINDOW_DECODER_H_
