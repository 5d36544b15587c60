// Whisper's tests of whether a window was decoded well.
#ifndef NPUKIT_MODELS_SPEECH_FALLBACK_H_
#define NPUKIT_MODELS_SPEECH_FALLBACK_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "sdk/runtime/generation_options.h"

namespace npukit::speech {

// TranscribeOptions describes these.
struct Fallback {
  absl::Status Validate() const;

  // Whether a window's tokens may still be dropped once they are all there.
  bool may_discard() const {
    return no_speech_threshold ||
           (temperatures.size() > 1 && (compression_ratio_threshold || logprob_threshold));
  }

  std::vector<double> temperatures;
  std::optional<double> compression_ratio_threshold;
  std::optional<double> logprob_threshold;
  std::optional<double> no_speech_threshold;
};

// How many times smaller zlib makes the ids. A decoder that repeats itself has a high ratio.
double CompressionRatio(std::span<const int32_t> tokens, int64_t vocab_size);

// Follows the scores of one generation, of which only those of the tokens in the running are kept.
class ScoreLog {
 public:
  // `scores` are those of the token after `generated`, with every rule applied.
  void Record(const GenerationOptions& options, std::span<const int32_t> generated,
              std::span<const float> scores);

  // Among the tokens that could be chosen, and without the temperature.
  double MeanLogprob(std::span<const int32_t> tokens) const;

 private:
  // By the tokens before.
  std::map<std::vector<int32_t>, std::vector<std::pair<int32_t, float>>> logprobs_;
};

}  // namespace npukit::speech

#endif  // NPUKIT_MODELS_SPEECH_FALLBACK_H_
