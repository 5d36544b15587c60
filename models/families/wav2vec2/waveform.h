#ifndef NPUKIT_MODELS_FAMILIES_WAV2VEC2_WAVEFORM_H_
#define NPUKIT_MODELS_FAMILIES_WAV2VEC2_WAVEFORM_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "models/families/processor.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// Wav2Vec2's input, as transformers' Wav2Vec2FeatureExtractor computes it.
class Waveform final : public AudioProcessor {
 public:
  static absl::StatusOr<Waveform> Load(const std::string& folder);

  int64_t sample_rate() const override { return sample_rate_; }

  // f32[samples].
  absl::StatusOr<Tensor> Process(std::span<const float> samples) const override;

 private:
  explicit Waveform(const Settings& config)
      : sample_rate_(config.Int("sampling_rate", 16000)),
        normalizes_(config.Bool("do_normalize", true)) {}

  int64_t sample_rate_;

  // Whether the samples are brought to a mean of 0 and a variance of 1.
  bool normalizes_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_WAV2VEC2_WAVEFORM_H_
