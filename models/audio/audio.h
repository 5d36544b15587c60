// Reads sound files. Public API.
#ifndef NPUKIT_MODELS_AUDIO_AUDIO_H_
#define NPUKIT_MODELS_AUDIO_AUDIO_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace npukit {

inline constexpr int64_t kMaxAudioSeconds = 4 * 60 * 60;
inline constexpr int64_t kMinSampleRate = 1'000;
inline constexpr int64_t kMaxSampleRate = 768'000;

// The mean of a WAV, FLAC, OGG or MP3 file's channels, at `sample_rate` Hz. Full scale is 1. The
// result is never empty, and every sample is finite.
absl::StatusOr<std::vector<float>> LoadAudio(const std::string& path, int64_t sample_rate);

// The same from a file's contents. Its `name` matters only to an MP3 that starts within a frame.
absl::StatusOr<std::vector<float>> DecodeAudio(std::string_view name, std::string_view bytes,
                                               int64_t sample_rate);

}  // namespace npukit

#endif  // NPUKIT_MODELS_AUDIO_AUDIO_H_
