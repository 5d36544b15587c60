// One generation, and what comes of it. Public API.
#ifndef NPUKIT_SDK_RUNTIME_REQUEST_H_
#define NPUKIT_SDK_RUNTIME_REQUEST_H_

#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "sdk/runtime/generation_options.h"
#include "sdk/runtime/sequences.h"
#include "sdk/runtime/tokens.h"

namespace npukit {

struct GeneratedToken {
  int32_t id = 0;

  // With `logprobs`: under the model's own distribution, before any penalty or temperature.
  float logprob = 0;
  std::vector<std::pair<int32_t, float>> top_logprobs;
};

struct Request {
  Tokens prompt;
  SequenceOptions sequence;
  GenerationOptions options;

  // Called for each token once it is certain: at once, or for beam search at the end. Returning
  // false ends the request after that token.
  std::function<bool(const GeneratedToken& token)> on_token;

  // Changes the scores after the rules of `options`. It is given the new tokens so far.
  std::function<void(std::span<const int32_t> generated, std::span<float> scores)> adjust_scores;
};

enum class FinishReason : uint8_t { kEos, kLength, kStopped, kCancelled, kError };

using RequestId = int64_t;

struct Completion {
  std::vector<int32_t> token_ids() const {
    std::vector<int32_t> ids;
    ids.reserve(tokens.size());
    for (const GeneratedToken& token : tokens) ids.push_back(token.id);
    return ids;
  }

  RequestId id = 0;

  // The new tokens, a final EOS included.
  std::vector<GeneratedToken> tokens;
  FinishReason reason = FinishReason::kLength;

  // Set for kError.
  absl::Status status;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_REQUEST_H_
