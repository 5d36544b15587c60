// Whisper's timestamp tokens: the rules that keep them well formed while a window of audio is
// decoded, and the segments that they then cut its tokens into.
#ifndef NPUKIT_MODELS_SPEECH_TIMESTAMPS_H_
#define NPUKIT_MODELS_SPEECH_TIMESTAMPS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace npukit::speech {

// Log-mel frames for each position of the encoder, and so for each step of the timestamps.
inline constexpr int64_t kFramesPerPosition = 2;

// Whisper's vocabulary is text, EOS, control tokens ending in <|notimestamps|>, and then a
// timestamp for each position of the encoder.
struct TimestampRules {
  // Forbids each token that would break the form of `generated`, which is a series of segments,
  // each a start time, text and an end time, with times that never decrease.
  void Apply(std::span<const int32_t> generated, std::span<float> scores) const;

  int64_t eos = 0;
  int64_t first_timestamp = 0;

  // The latest position at which a window's first segment may start.
  std::optional<int64_t> max_initial;
};

struct WindowSegment {
  // Encoder positions from the start of the window.
  int64_t start = 0;
  int64_t end = 0;

  int64_t first_token = 0;
  int64_t token_count = 0;
};

struct WindowSplit {
  // There is at least one. Any tokens after the last segment are speech that the end of the window
  // cut short, and are dropped.
  std::vector<WindowSegment> segments;

  // How many frames later the next window starts, so that it hears the dropped speech again. It is
  // always positive.
  int64_t advance = 0;
};

// `tokens` has no EOS. The window holds `frames` frames of audio.
WindowSplit SplitWindow(std::span<const int32_t> tokens, int64_t first_timestamp, int64_t frames);

// How many of the first `tokens` will end up in segments whichever tokens follow, and so can
// already be streamed.
int64_t CountFinalTokens(std::span<const int32_t> tokens, int64_t first_timestamp);

}  // namespace npukit::speech

#endif  // NPUKIT_MODELS_SPEECH_TIMESTAMPS_H_
