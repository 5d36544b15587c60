#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "sdk/runtime/decoding.h"

namespace npukit {
namespace {

void LogSoftmax(std::vector<float>& scores) {
  const double total = LogSumExp(scores);
  for (float& score : scores) score = static_cast<float>(score - total);
}

class BeamSearch final : public DecodingStrategy {
 public:
  BeamSearch(const Request& request, int64_t limit)
      : DecodingStrategy(request, limit), options_(request.options), beams_{{PromptHistory()}} {}

  std::vector<Continuation> Advance(const Tensor& logits) override {
    const int64_t length = beams_[0].history.generated() + 1;
    std::vector<Beam> next;
    std::vector<Continuation> continuations;
    int64_t rank = 0;
    for (const Extension& extension : BestExtensions(logits)) {
      const bool ends = IsEos(extension.step.token) || length == limit();
      const bool is_top = rank++ < options_.num_beams;
      if (ends ? !is_top : std::ssize(next) == options_.num_beams) continue;
      Beam beam = beams_[extension.step.parent];
      beam.history.tokens.push_back(extension.step.token);
      beam.tokens.push_back(
          WithLogprobs(extension.step.token, logits.Row(extension.step.parent).values<float>()));
      beam.score = ends ? Penalized(extension.score, length) : extension.score;
      (ends ? finished_ : next).push_back(std::move(beam));
      if (!ends) continuations.push_back(extension.step);
    }
    std::ranges::stable_sort(finished_, std::greater<>(), &Beam::score);
    if (std::ssize(finished_) > options_.num_beams) finished_.resize(options_.num_beams);
    if (!next.empty() && CanImprove(next[0].score, length)) {
      beams_ = std::move(next);
      return continuations;
    }
    EmitBest(finished_.empty() ? beams_[0] : finished_[0]);
    return {};
  }

 private:
  struct Beam {
    History history;
    std::vector<GeneratedToken> tokens;
    float score = 0;
  };

  struct Extension {
    Continuation step;
    float score;
  };

  // The best ways to extend the beams by one token. It keeps enough that `num_beams` of them can
  // continue, even if every EOS token of every beam is among the best.
  std::vector<Extension> BestExtensions(const Tensor& logits) const {
    const int64_t count =
        std::max<int64_t>(2, 1 + std::ssize(options_.eos_token_ids)) * options_.num_beams;
    std::vector<Extension> extensions;
    for (int64_t parent = 0; parent < std::ssize(beams_); ++parent) {
      std::vector<float> scores = logits.Row(parent).ToFloats();
      LogSoftmax(scores);
      ProcessScores(beams_[parent].history, scores);
      if (options_.renormalize_logits) LogSoftmax(scores);
      for (const int32_t id : TopIds(scores, count)) {
        if (scores[id] > kForbidden)
          extensions.push_back({{parent, id}, beams_[parent].score + scores[id]});
      }
    }
    std::ranges::stable_sort(extensions, std::greater<>(), &Extension::score);
    if (std::ssize(extensions) > count) extensions.resize(count);
    return extensions;
  }

  float Penalized(float score, int64_t length) const {
    return static_cast<float>(score / std::pow(length, options_.length_penalty));
  }

  bool CanImprove(float best_running, int64_t length) const {
    if (std::ssize(finished_) < options_.num_beams) return true;
    if (options_.early_stopping == EarlyStopping::kAlways) return false;
    const bool longest_is_best =
        options_.early_stopping == EarlyStopping::kNever && options_.length_penalty > 0;
    return Penalized(best_running, longest_is_best ? limit() : length) > finished_.back().score;
  }

  void EmitBest(const Beam& best) {
    const bool whole =
        std::ranges::all_of(best.tokens, [&](const GeneratedToken& token) { return Emit(token); });
    const bool at_eos = !best.tokens.empty() && IsEos(best.tokens.back().id);
    Finish(!whole ? FinishReason::kStopped : at_eos ? FinishReason::kEos : FinishReason::kLength);
  }

  const GenerationOptions& options_;
  std::vector<Beam> beams_;
  std::vector<Beam> finished_;
};

}  // namespace

std::unique_ptr<DecodingStrategy> MakeBeamSearch(const Request& request, int64_t limit) {
  return std::make_unique<BeamSearch>(request, limit);
}

}  // namespace npukit
