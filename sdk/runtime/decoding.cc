#include "sdk/runtime/decoding.h"

#include <algorithm>
#include <random>
#include <utility>

namespace npukit {
namespace {

class Sampler final : public DecodingStrategy {
 public:
  Sampler(const Request& request, int64_t limit)
      : DecodingStrategy(request, limit),
        history_(PromptHistory()),
        random_(request.options.seed) {}

  std::vector<Continuation> Advance(const Tensor& logits) override {
    std::vector<float> scores = logits.ToFloats();
    ProcessScores(history_, scores);
    const int32_t id = Draw(SamplingDistribution(request().options, scores));
    history_.tokens.push_back(id);
    const bool wanted = Emit(WithLogprobs(id, logits.values<float>()));
    if (wanted && !IsEos(id) && history_.generated() < limit()) return {{0, id}};
    Finish(IsEos(id) ? FinishReason::kEos
           : wanted  ? FinishReason::kLength
                     : FinishReason::kStopped);
    return {};
  }

 private:
  // The C++ standard fixes what mt19937_64 gives, but not what its distributions make of that. The
  // uniform number is therefore made here, so that a seed gives the same text with any library.
  int32_t Draw(const std::vector<Candidate>& candidates) {
    double point = static_cast<double>(random_() >> 11) * 0x1p-53;
    for (const Candidate& candidate : candidates) {
      point -= candidate.probability;
      if (point < 0) return candidate.id;
    }
    return candidates.back().id;
  }

  History history_;
  std::mt19937_64 random_;
};

}  // namespace

bool DecodingStrategy::IsEos(int32_t id) const {
  return std::ranges::count(request_.options.eos_token_ids, id) > 0;
}

void DecodingStrategy::ProcessScores(const History& history, std::span<float> scores) const {
  ApplyRules(request_.options, history, limit_, scores);
  if (request_.adjust_scores)
    request_.adjust_scores(std::span(history.tokens).subspan(history.prompt_length), scores);
}

GeneratedToken DecodingStrategy::WithLogprobs(int32_t id, std::span<const float> logits) const {
  GeneratedToken token{.id = id};
  if (!request_.options.logprobs.has_value()) return token;
  const double total = LogSumExp(logits);
  token.logprob = static_cast<float>(logits[id] - total);
  for (const int32_t top : TopIds(logits, *request_.options.logprobs)) {
    token.top_logprobs.emplace_back(top, logits[top] - total);
  }
  return token;
}

bool DecodingStrategy::Emit(GeneratedToken token) {
  result_.tokens.push_back(std::move(token));
  return !request_.on_token || request_.on_token(result_.tokens.back());
}

std::unique_ptr<DecodingStrategy> MakeSampler(const Request& request, int64_t limit) {
  return std::make_unique<Sampler>(request, limit);
}

}  // namespace npukit
