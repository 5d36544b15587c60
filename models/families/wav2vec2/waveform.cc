#include "models/families/wav2vec2/waveform.h"

#include <cmath>
#include <numeric>

#include "models/audio/audio.h"
#include "models/checkpoint/processor_config.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

constexpr int64_t kMaxModelRate = 48000;
constexpr double kEpsilon = 1e-7;

}  // namespace

absl::StatusOr<Waveform> Waveform::Load(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const Settings config,
                          LoadProcessorConfig(folder, {"feature_extractor", "audio_processor"}));
  config.Require("feature_extractor_type", "Wav2Vec2FeatureExtractor");
  config.Require("feature_size", 1);
  Waveform waveform(config);
  if (waveform.sample_rate_ < kMinSampleRate || waveform.sample_rate_ > kMaxModelRate)
    config.Reject("sampling_rate",
                  absl::StrCat("it must be from ", kMinSampleRate, " to ", kMaxModelRate));
  NPUKIT_RETURN_IF_ERROR(config.status());
  return waveform;
}

absl::StatusOr<Tensor> Waveform::Process(std::span<const float> samples) const {
  Tensor tensor = Tensor::FromFloats({std::ssize(samples)}, samples);
  if (!normalizes_) return tensor;
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / samples.size();
  double squares = 0;
  for (const float sample : samples) squares += (sample - mean) * (sample - mean);
  const double deviation = std::sqrt(squares / samples.size() + kEpsilon);
  for (float& value : tensor.mutable_values<float>())
    value = static_cast<float>((value - mean) / deviation);
  return tensor;
}

}  // namespace npukit
