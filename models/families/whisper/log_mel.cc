#include "models/families/whisper/log_mel.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/audio/audio.h"
#include "models/audio/fourier.h"
#include "models/checkpoint/processor_config.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

// Whisper's filters end here at any sample rate.
constexpr double kTopHertz = 8000;
constexpr double kLeastPower = 1e-10;
// Anything more than this many powers of ten under the loudest value is raised to that level.
constexpr float kDynamicRange = 8;

// Slaney's mel scale is linear up to the knee, and then has 27 steps to each factor of 6.4.
constexpr double kKneeHertz = 1000;
constexpr double kKneeMel = 15;

double MelToHertz(double mel) {
  return kKneeHertz * (mel < kKneeMel ? mel / kKneeMel : std::pow(6.4, (mel - kKneeMel) / 27));
}

double TopMel() { return kKneeMel + 27 * std::log(kTopHertz / kKneeHertz) / std::log(6.4); }

}  // namespace

absl::StatusOr<LogMel> LogMel::Load(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const Settings config,
                          LoadProcessorConfig(folder, {"feature_extractor", "audio_processor"}));
  const auto read = [&](std::string_view key, int64_t fallback, int64_t least, int64_t most) {
    const int64_t value = config.Int(key, fallback);
    if (value >= least && value <= most) return value;
    config.Reject(key, absl::StrCat("it must be from ", least, " to ", most));
    return fallback;
  };
  config.Require("feature_extractor_type", "WhisperFeatureExtractor");
  config.Require("dither", 0.0);
  config.Require("padding_side", "right");
  LogMel mel;
  mel.sample_rate_ = read("sampling_rate", 16000, kMinSampleRate, 48000);
  mel.chunk_samples_ = read("chunk_length", 30, 1, 600) * mel.sample_rate_;
  mel.frame_length_ = read("n_fft", 400, 2, std::min<int64_t>(4096, mel.chunk_samples_));
  if (mel.frame_length_ % 2 != 0) config.Reject("n_fft", "only an even length is implemented");
  mel.hop_length_ = read("hop_length", 160, 16, mel.chunk_samples_);
  mel.padding_ = static_cast<float>(config.Float("padding_value", 0));
  mel.MakeFilters(read("feature_size", 80, 1, 512));
  NPUKIT_RETURN_IF_ERROR(config.status());
  return mel;
}

// Triangles of equal area, evenly spaced in mels.
void LogMel::MakeFilters(int64_t bins) {
  const int64_t last = frame_length_ / 2;
  const int64_t nyquist = sample_rate_ / 2;
  const auto corner = [&](int64_t i) { return MelToHertz(TopMel() * i / (bins + 1)); };
  for (int64_t bin = 0; bin < bins; ++bin) {
    const double low = corner(bin);
    const double peak = corner(bin + 1);
    const double high = corner(bin + 2);
    Filter& filter = filters_.emplace_back();
    for (int64_t k = 0; k <= last; ++k) {
      const double hertz = static_cast<double>(nyquist) * k / last;
      const double height = std::min((hertz - low) / (peak - low), (high - hertz) / (high - peak));
      if (height <= 0) continue;
      if (filter.weights.empty()) filter.first = k;
      filter.weights.push_back(height * 2 / (high - low));
    }
  }
}

Tensor LogMel::Compute(std::span<const float> samples) const {
  const int64_t length = std::max<int64_t>(std::ssize(samples), chunk_samples_);
  const int64_t frames = length / hop_length_;
  // Frames are centred on their hop, and the signal is mirrored at both ends.
  const auto sample = [&](int64_t at) {
    at = at < length ? std::abs(at) : 2 * (length - 1) - at;
    return at < std::ssize(samples) ? samples[at] : padding_;
  };
  std::vector<double> hann(frame_length_);
  for (int64_t i = 0; i < frame_length_; ++i) {
    hann[i] = 0.5 - 0.5 * std::cos(2 * std::numbers::pi * i / frame_length_);
  }

  Tensor features = Tensor::Uninitialized({DType::kF32, {bins(), frames}});
  const std::span<float> values = features.mutable_values<float>();
  FourierTransform fourier(frame_length_);
  std::vector<double> windowed(frame_length_);
  for (int64_t frame = 0; frame < frames; ++frame) {
    const int64_t start = frame * hop_length_ - frame_length_ / 2;
    for (int64_t i = 0; i < frame_length_; ++i) windowed[i] = hann[i] * sample(start + i);
    const std::span<const std::complex<double>> spectrum = fourier.Apply(windowed);
    for (int64_t bin = 0; bin < bins(); ++bin) {
      double power = 0;
      int64_t k = filters_[bin].first;
      for (const double weight : filters_[bin].weights) power += weight * std::norm(spectrum[k++]);
      values[bin * frames + frame] = static_cast<float>(std::log10(std::max(power, kLeastPower)));
    }
  }
  const float quietest = std::ranges::max(values) - kDynamicRange;
  for (float& value : values) value = (std::max(value, quietest) + 4) / 4;
  return features;
}

}  // namespace npukit
