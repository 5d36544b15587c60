#include "tools/analysis/text_scores.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "sdk/base/status.h"

namespace npukit {

namespace {

// The softmax of one row of logits.
class Distribution {
 public:
  Distribution(const Tensor& logits, int64_t row)
      : logits_(logits.values<float>().subspan(row * logits.dim(1), logits.dim(1))),
        best_(std::ranges::max_element(logits_) - logits_.begin()),
        weights_(logits_.size()) {
    const float top = logits_[best_];
    for (size_t i = 0; i < logits_.size(); ++i) total_ += weights_[i] = std::exp(logits_[i] - top);
    log_total_ = top + std::log(total_);
  }

  bool is_finite() const { return std::isfinite(log_total_); }
  int64_t best() const { return best_; }
  double LogProbability(int64_t token) const { return logits_[token] - log_total_; }

  // KL(this || other).
  double DivergenceOf(const Distribution& other) const {
    double sum = 0;
    for (int64_t i = 0; i < std::ssize(logits_); ++i) {
      if (weights_[i] > 0) sum += weights_[i] * (LogProbability(i) - other.LogProbability(i));
    }
    return std::max(sum / total_, 0.0);
  }

 private:
  std::span<const float> logits_;
  int64_t best_;
  std::vector<float> weights_;
  double total_ = 0;
  double log_total_ = 0;
};

absl::Status NotFinite(const char* whose, int64_t token) {
  return InvalidArgument(whose, " logits for token ", token,
                         " are not finite; try a precision with more range");
}

}  // namespace

absl::Status TextScores::Add(std::span<const int32_t> ids, int64_t first, const Tensor& logits,
                             const Tensor* baseline) {
  for (int64_t i = std::max<int64_t>(first, 1); i < std::ssize(ids); ++i) {
    ++tokens_;
    const Distribution model(logits, i - 1);
    if (!model.is_finite()) return NotFinite("the model's", tokens_);
    loss_ -= model.LogProbability(ids[i]);
    if (baseline == nullptr) continue;
    const Distribution base(*baseline, i - 1);
    if (!base.is_finite()) return NotFinite("the baseline's", tokens_);
    baseline_loss_ -= base.LogProbability(ids[i]);
    const double divergence = base.DivergenceOf(model);
    divergence_ += divergence;
    max_divergence_ = std::max(max_divergence_, divergence);
    agreements_ += base.best() == model.best();
  }
  return absl::OkStatus();
}

double TextScores::perplexity() const { return std::exp(loss_ / tokens_); }

double TextScores::baseline_perplexity() const { return std::exp(baseline_loss_ / tokens_); }

}  // namespace npukit
