#ifndef NPUKIT_MODELS_FAMILIES_WHISPER_LOG_MEL_H_
#define NPUKIT_MODELS_FAMILIES_WHISPER_LOG_MEL_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// Whisper's input features, as transformers' WhisperFeatureExtractor computes them.
class LogMel {
 public:
  static absl::StatusOr<LogMel> Load(const std::string& folder);

  int64_t sample_rate() const { return sample_rate_; }
  int64_t bins() const { return std::ssize(filters_); }
  // Samples from one frame to the next.
  int64_t hop_length() const { return hop_length_; }
  // What the encoder takes at once: 30 seconds.
  int64_t chunk_samples() const { return chunk_samples_; }

  // f32[bins, max(samples, chunk_samples) / hop_length]. Short audio is padded to a chunk. Long
  // audio is kept whole, as with transformers' `truncation=False, padding="longest"`.
  Tensor Compute(std::span<const float> samples) const;

 private:
  // One mel bin's weights, for the frequencies from `first` on.
  struct Filter {
    int64_t first = 0;
    std::vector<double> weights;
  };

  LogMel() = default;
  void MakeFilters(int64_t bins);

  int64_t sample_rate_ = 0;
  int64_t frame_length_ = 0;
  int64_t hop_length_ = 0;
  int64_t chunk_samples_ = 0;
  float padding_ = 0;
  std::vector<Filter> filters_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_WHISPER_LOG_MEL_H_
