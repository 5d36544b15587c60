#ifndef NPUKIT_MODELS_SPEECH_TIMESTAMP_RULES_H_
#define NPUKIT_MODELS_SPEECH_TIMESTAMP_RULES_H_

#include <cstdint>
#include <optional>
#include <span>

namespace npukit::speech {

// Whisper's vocabulary is text, EOS, control tokens ending in <|notimestamps|>, and then a
// timestamp for each position of the encoder.
struct TimestampRules {
  // Forbids whatever would not continue `generated` as segments of <start> text <end>, with times
  // that never go back.
  void Apply(std::span<const int32_t> generated, std::span<float> scores) const;

  int64_t eos = 0;
  int64_t first_timestamp = 0;

  // The latest position at which a window's first segment may start.
  std::optional<int64_t> max_initial;
};

}  // namespace npukit::speech

#endif  // NPUKIT_MODELS_SPEECH_TIMESTAMP_RULES_H_
