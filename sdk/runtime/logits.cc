#include "sdk/runtime/logits.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <set>

namespace npukit {
namespace {

void Assign(std::span<float> scores, std::span<const int64_t> ids, float value) {
  for (const int64_t id : ids) {
    if (id >= 0 && id < std::ssize(scores)) scores[id] = value;
  }
}

void Force(std::span<float> scores, std::span<const int64_t> ids) {
  std::ranges::fill(scores, kForbidden);
  Assign(scores, ids, 0);
}

void PenalizeRepeats(std::span<const int32_t> tokens, float penalty, std::span<float> scores) {
  for (const int32_t id : std::set(tokens.begin(), tokens.end())) {
    if (id >= 0 && id < std::ssize(scores))
      scores[id] = scores[id] < 0 ? scores[id] * penalty : scores[id] / penalty;
  }
}

// Bans the last token of `phrase` if the history ends with the rest of it.
template <typename T>
void BanCompletion(std::span<const int32_t> tokens, std::span<const T> phrase,
                   std::span<float> scores) {
  if (phrase.empty() || phrase.size() > tokens.size() + 1) return;
  if (std::ranges::equal(tokens.last(phrase.size() - 1), phrase.first(phrase.size() - 1))) {
    Assign(scores, std::array<int64_t, 1>{phrase.back()}, kForbidden);
  }
}

void Normalize(std::vector<Candidate>& candidates) {
  double total = 0;
  for (const Candidate& candidate : candidates) total += candidate.probability;
  for (Candidate& candidate : candidates) candidate.probability /= total;
}

}  // namespace

void ApplyRules(const GenerationOptions& options, const History& history, int64_t limit,
                std::span<float> scores) {
  const std::span<const int32_t> tokens = history.tokens;
  if (options.repetition_penalty != 1) {
    PenalizeRepeats(tokens, static_cast<float>(options.repetition_penalty), scores);
  }
  const int64_t ngram = options.no_repeat_ngram_size;
  for (int64_t start = 0; ngram > 0 && start <= std::ssize(tokens) - ngram; ++start) {
    BanCompletion(tokens, tokens.subspan(start, ngram), scores);
  }
  for (const std::vector<int64_t>& words : options.bad_words_ids) {
    if (words.size() == 1 && std::ranges::count(options.eos_token_ids, words[0]) > 0) continue;
    BanCompletion(tokens, std::span(words), scores);
  }
  if (options.min_new_tokens > 0 ? history.generated() < options.min_new_tokens
                                 : std::ssize(tokens) < options.min_length) {
    Assign(scores, options.eos_token_ids, kForbidden);
  }
  if (options.forced_bos_token_id.has_value() && tokens.size() == 1) {
    Force(scores, std::array{*options.forced_bos_token_id});
  }
  if (!options.forced_eos_token_ids.empty() && history.generated() == limit - 1) {
    Force(scores, options.forced_eos_token_ids);
  }
  if (options.remove_invalid_values) {
    for (float& score : scores)
      score = std::isnan(score) ? 0 : std::clamp(score, -FLT_MAX, FLT_MAX);
  }
  Assign(scores, options.suppress_tokens, kForbidden);
  const bool bos_is_forced = options.forced_bos_token_id.has_value() && history.prompt_length == 1;
  if (history.generated() == (bos_is_forced ? 1 : 0))
    Assign(scores, options.begin_suppress_tokens, kForbidden);
}

double LogSumExp(std::span<const float> scores) {
  const float largest = std::ranges::max(scores);
  if (std::isinf(largest)) return largest;
  double sum = 0;
  for (const float score : scores) sum += std::exp(score - largest);
  return largest + std::log(sum);
}

std::vector<int32_t> TopIds(std::span<const float> scores, int64_t count) {
  const auto key = [&](int32_t id) { return std::isnan(scores[id]) ? kForbidden : scores[id]; };
  const auto before = [&](int32_t a, int32_t b) {
    return key(a) != key(b) ? key(a) > key(b) : a < b;
  };
  std::vector<int32_t> top(std::min(count, std::ssize(scores)));
  if (top.empty()) return top;
  std::iota(top.begin(), top.end(), 0);
  std::ranges::make_heap(top, before);
  float worst = key(top.front());
  for (auto id = static_cast<int32_t>(top.size()); id < std::ssize(scores); ++id) {
    if (!(scores[id] > worst)) continue;
    std::ranges::pop_heap(top, before);
    top.back() = id;
    std::ranges::push_heap(top, before);
    worst = key(top.front());
  }
  std::ranges::sort_heap(top, before);
  return top;
}

std::vector<Candidate> SamplingDistribution(const GenerationOptions& options,
                                            std::span<const float> scores) {
  if (!options.do_sample || options.temperature == 0) return {{TopIds(scores, 1)[0], 1}};
  int64_t count = std::ssize(scores);
  if (options.top_k > 0) {
    // Tokens that tie with the k-th stay in.
    const float threshold = scores[TopIds(scores, options.top_k).back()];
    count = std::max<int64_t>(
        1, std::ranges::count_if(scores, [&](float score) { return score >= threshold; }));
  }
  const std::vector<int32_t> ids = TopIds(scores, count);
  std::vector<Candidate> candidates;
  candidates.reserve(ids.size());
  for (const int32_t id : ids) {
    candidates.push_back({id, std::exp((scores[id] - scores[ids[0]]) / options.temperature)});
  }
  Normalize(candidates);
  size_t kept = 1;
  for (double mass = candidates[0].probability; kept < candidates.size(); ++kept) {
    const double next = candidates[kept].probability;
    if (mass >= options.top_p || !(next > 0) || next < options.min_p * candidates[0].probability)
      break;
    mass += next;
  }
  candidates.resize(kept);
  Normalize(candidates);
  return candidates;
}

}  // namespace npukit
