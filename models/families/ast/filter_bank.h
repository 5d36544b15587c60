#ifndef NPUKIT_MODELS_FAMILIES_AST_FILTER_BANK_H_
#define NPUKIT_MODELS_FAMILIES_AST_FILTER_BANK_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "models/families/processor.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// Kaldi's log mel filter bank, as transformers' ASTFeatureExtractor computes it.
class FilterBank final : public AudioProcessor {
 public:
  static constexpr int64_t kSampleRate = 16000;

  static absl::StatusOr<FilterBank> Load(const std::string& folder);

  int64_t sample_rate() const override { return kSampleRate; }

  // f32[max_length, num_mel_bins], with a frame every 10 ms. Short audio is padded, and long audio
  // is cut.
  absl::StatusOr<Tensor> Process(std::span<const float> samples) const override;

 private:
  FilterBank() = default;

  int64_t frames_ = 0;
  int64_t bins_ = 0;
  double mean_ = 0;
  double spread_ = 1;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_AST_FILTER_BANK_H_
