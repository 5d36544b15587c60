#include "models/tasks/audio_chunks.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"

namespace npukit::tasks {
namespace {

// Ties go to the even number, as in Python.
int64_t Round(double value) { return std::llrint(value); }

}  // namespace

absl::StatusOr<std::vector<AudioChunk>> ChunkAudio(int64_t samples, int64_t max_length,
                                                   const WaveformInput& model) {
  if (samples <= max_length) return std::vector<AudioChunk>{{0, samples, 0, model.Frames(samples)}};
  const auto hop = static_cast<double>(model.hop_length);
  const int64_t full = max_length / model.hop_length * model.hop_length;
  const int64_t margin = Round(full / hop / 6) * model.hop_length;
  if (margin < model.frame_length) {
    return absl::OutOfRangeError(absl::StrCat("the audio has ", samples,
                                              " samples, and max_seq_len of ", max_length,
                                              " is too short to cut it into chunks"));
  }
  std::vector<AudioChunk> chunks;
  for (int64_t start = 0;; start += full - 2 * margin) {
    const int64_t length = std::min(full, samples - start);
    const bool is_last = start + length == samples;
    const int64_t frames = Round(length / hop);
    const int64_t context = Round(static_cast<double>(margin) / length * frames);
    chunks.push_back({start, length, start == 0 ? 0 : context,
                      std::min(is_last ? frames : frames - context, model.Frames(length))});
    if (is_last) return chunks;
  }
}

}  // namespace npukit::tasks
