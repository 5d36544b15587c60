#include "sdk/runtime/beam_search.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace npukit {
namespace {

class BeamSearch final : public Search {
 public:
  BeamSearch(const Request& request, int64_t limit)
      : Search(request, limit), options_(request.options), beams_{{PromptHistory()}} {}

  std::vector<Continuation> Advance(const Tensor& logits) override {
    const int64_t length = beams_[0].history.generated() + 1;
    std::vector<Beam> next;
    std::vector<Continuation> continuations;
    int64_t rank = 0;
    for (const Option& option : BestOptions(logits)) {
      const bool ends = IsEos(option.step.token) || length == limit();
      const bool is_top = rank++ < options_.num_beams;
      if (ends ? !is_top : std::ssize(next) == options_.num_beams) continue;
      Beam beam = beams_[option.step.parent];
      beam.history.tokens.push_back(option.step.token);
      beam.tokens.push_back(
          Describe(option.step.token, logits.Row(option.step.parent).values<float>()));
      beam.score = ends ? Penalized(option.score, length) : option.score;
      (ends ? finished_ : next).push_back(std::move(beam));
      if (!ends) continuations.push_back(option.step);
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

  struct Option {
    Continuation step;
    float score;
  };

  // Enough of them that `num_beams` go on even if every beam offers every EOS.
  std::vector<Option> BestOptions(const Tensor& logits) const {
    const int64_t count =
        std::max<int64_t>(2, 1 + std::ssize(options_.eos_token_ids)) * options_.num_beams;
    std::vector<Option> options;
    for (int64_t parent = 0; parent < std::ssize(beams_); ++parent) {
      std::vector<float> scores = logits.Row(parent).ToFloats();
      const double total = LogSumExp(scores);
      for (float& score : scores) score = static_cast<float>(score - total);
      Adjust(beams_[parent].history, scores);
      for (const int32_t id : TopIds(scores, count)) {
        if (scores[id] > kForbidden)
          options.push_back({{parent, id}, beams_[parent].score + scores[id]});
      }
    }
    std::ranges::stable_sort(options, std::greater<>(), &Option::score);
    if (std::ssize(options) > count) options.resize(count);
    return options;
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

std::unique_ptr<Search> MakeBeamSearch(const Request& request, int64_t limit) {
  return std::make_unique<BeamSearch>(request, limit);
}

}  // namespace npukit
