// How well a model predicts a text, and how far its predictions are from a baseline's.
#ifndef NPUKIT_TOOLS_ANALYSIS_TEXT_SCORES_H_
#define NPUKIT_TOOLS_ANALYSIS_TEXT_SCORES_H_

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

class TextScores {
 public:
  // `logits` is f32[tokens,vocab], and its row i predicts ids[i + 1]. The ids from `first` on are
  // scored. `baseline` is as `logits` in every call, or null in every call. An error if a
  // prediction is not finite.
  absl::Status Add(std::span<const int32_t> ids, int64_t first, const Tensor& logits,
                   const Tensor* baseline);

  int64_t tokens() const { return tokens_; }
  double perplexity() const;

  double baseline_perplexity() const;

  // KL(baseline || model) in nats: the mean over the tokens, and the worst of them.
  double kl_divergence() const { return divergence_ / tokens_; }
  double max_kl_divergence() const { return max_divergence_; }

  // The share of the tokens at which both have the same most likely token.
  double top1_agreement() const { return static_cast<double>(agreements_) / tokens_; }

 private:
  int64_t tokens_ = 0;
  int64_t agreements_ = 0;
  double loss_ = 0;
  double baseline_loss_ = 0;
  double divergence_ = 0;
  double max_divergence_ = 0;
};

}  // namespace npukit

#endif  // NPUKIT_TOOLS_ANALYSIS_TEXT_SCORES_H_
