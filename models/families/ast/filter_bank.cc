#include "models/families/ast/filter_bank.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <vector>

#include "models/audio/fourier.h"
#include "models/checkpoint/processor_config.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

constexpr int64_t kFrameLength = 400;
constexpr int64_t kHopLength = 160;
constexpr int64_t kTransformLength = 512;
constexpr double kPreemphasis = 0.97;
constexpr double kLowestHertz = 20;
constexpr double kLeastPower = std::numeric_limits<float>::epsilon();
constexpr int64_t kMaxFrames = 1 << 16;
constexpr int64_t kMaxBins = 512;

double Mel(double hertz) { return 1127 * std::log1p(hertz / 700); }

// For each frequency of the transform, its place on a scale where bin `i` peaks at `i + 1`.
std::vector<double> PlacesAmongBins(int64_t bins) {
  constexpr double kRate = FilterBank::kSampleRate;
  const double step = (Mel(kRate / 2) - Mel(kLowestHertz)) / (bins + 1);
  std::vector<double> places(kTransformLength / 2);
  for (size_t k = 0; k < places.size(); ++k)
    places[k] = std::clamp<double>((Mel(kRate * k / kTransformLength) - Mel(kLowestHertz)) / step,
                                   0, bins + 1);
  return places;
}

// Takes out the mean, lifts the high frequencies, and applies a symmetric Hann window.
void Prepare(std::span<const float> frame, std::vector<double>& windowed) {
  const double mean = std::accumulate(frame.begin(), frame.end(), 0.0) / kFrameLength;
  for (int64_t i = 0; i < kFrameLength; ++i) {
    const double lifted =
        frame[i] - mean - kPreemphasis * (frame[std::max<int64_t>(i - 1, 0)] - mean);
    windowed[i] = lifted * (0.5 - 0.5 * std::cos(2 * std::numbers::pi * i / (kFrameLength - 1)));
  }
}

}  // namespace

absl::StatusOr<FilterBank> FilterBank::Load(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const Settings config,
                          LoadProcessorConfig(folder, {"feature_extractor", "audio_processor"}));
  config.Require("feature_extractor_type", "ASTFeatureExtractor");
  config.Require("sampling_rate", kSampleRate);
  FilterBank bank;
  bank.frames_ = config.Size("max_length", 1024);
  bank.bins_ = config.Size("num_mel_bins", 128);
  if (bank.frames_ > kMaxFrames)
    config.Reject("max_length", absl::StrCat("the limit is ", kMaxFrames));
  if (bank.bins_ > kMaxBins) config.Reject("num_mel_bins", absl::StrCat("the limit is ", kMaxBins));
  if (config.Bool("do_normalize", true)) {
    bank.mean_ = config.Float("mean", -4.2677393);
    bank.spread_ = 2 * config.Float("std", 4.5689974);
    if (bank.spread_ == 0) config.Reject("std", "it must not be zero");
  }
  NPUKIT_RETURN_IF_ERROR(config.status());
  return bank;
}

absl::StatusOr<Tensor> FilterBank::Process(std::span<const float> samples) const {
  if (samples.size() < kFrameLength) {
    return InvalidArgument("the audio is too short: it has ", samples.size(),
                           " samples, and one frame takes ", kFrameLength);
  }
  const int64_t heard = std::min(frames_, (std::ssize(samples) - kFrameLength) / kHopLength + 1);
  const std::vector<double> places = PlacesAmongBins(bins_);
  FourierTransform fourier(kTransformLength);
  std::vector<double> windowed(kTransformLength);
  std::vector<float> features(frames_ * bins_);
  for (int64_t frame = 0; frame < heard; ++frame) {
    Prepare(samples.subspan(frame * kHopLength, kFrameLength), windowed);
    const std::span<const std::complex<double>> spectrum = fourier.Apply(windowed);
    // The triangles overlap by half, so each frequency is shared between the two peaks around it.
    std::vector<double> peaks(bins_ + 3);
    for (size_t k = 0; k < places.size(); ++k) {
      const auto below = static_cast<size_t>(places[k]);
      peaks[below] += (below + 1 - places[k]) * std::norm(spectrum[k]);
      peaks[below + 1] += (places[k] - below) * std::norm(spectrum[k]);
    }
    for (int64_t bin = 0; bin < bins_; ++bin)
      features[frame * bins_ + bin] =
          static_cast<float>(std::log(std::max(peaks[bin + 1], kLeastPower)));
  }
  for (float& value : features) value = static_cast<float>((value - mean_) / spread_);
  return Tensor::FromFloats({frames_, bins_}, features);
}

}  // namespace npukit
