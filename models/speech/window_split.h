// Cuts the tokens of one window of audio into segments.
#ifndef NPUKIT_MODELS_SPEECH_WINDOW_SPLIT_H_
#define NPUKIT_MODELS_SPEECH_WINDOW_SPLIT_H_

#include <cstdint>
#include <span>
#include <vector>

namespace npukit::speech {

// Log-mel frames for each position of the encoder, and so for each step of the timestamps.
inline constexpr int64_t kFramesPerPosition = 2;

struct WindowSegment {
  // Encoder positions from the start of the window.
  int64_t start = 0;
  int64_t end = 0;

  int64_t first_token = 0;
  int64_t token_count = 0;
};

struct WindowSplit {
  // At least one. Tokens after the last are speech that the window cut short.
  std::vector<WindowSegment> segments;

  // Frames from this window to the next, which hears that speech again. Always positive.
  int64_t advance = 0;
};

// `tokens` has no EOS. The window holds `frames` frames of audio.
WindowSplit SplitWindow(std::span<const int32_t> tokens, int64_t first_timestamp, int64_t frames);

// How many of `tokens` will be in segments, whichever tokens follow.
int64_t CertainTokens(std::span<const int32_t> tokens, int64_t first_timestamp);

}  // namespace npukit::speech

#endif  // NPUKIT_MODELS_SPEECH_WINDOW_SPLIT_H_
