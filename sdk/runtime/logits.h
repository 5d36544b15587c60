// Arithmetic on one row of scores.
#ifndef NPUKIT_SDK_RUNTIME_LOGITS_H_
#define NPUKIT_SDK_RUNTIME_LOGITS_H_

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "sdk/runtime/generation_options.h"

namespace npukit {

inline constexpr float kForbidden = -std::numeric_limits<float>::infinity();

// The prompt and the tokens after it.
struct History {
  int64_t generated() const { return std::ssize(tokens) - prompt_length; }

  std::vector<int32_t> tokens;
  int64_t prompt_length = 0;
};

// Applies the penalties, bans and forced tokens of `options`, in transformers' order. `limit` is
// the most new tokens that the request may have.
void ApplyRules(const GenerationOptions& options, const History& history, int64_t limit,
                std::span<float> scores);

double LogSumExp(std::span<const float> scores);

// The ids of the `count` highest scores, highest first. Ties go to the lower id, and NaN is lowest.
std::vector<int32_t> TopIds(std::span<const float> scores, int64_t count);

struct Candidate {
  int32_t id;
  double probability;
};

// What is left to sample from after temperature, top-k, top-p and min-p, likeliest first.
std::vector<Candidate> SamplingDistribution(const GenerationOptions& options,
                                            std::span<const float> scores);

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_LOGITS_H_
