// Cuts long audio for a CTC model, as transformers' pipeline does with `chunk_length_s`.
#ifndef NPUKIT_MODELS_TASKS_AUDIO_CHUNKS_H_
#define NPUKIT_MODELS_TASKS_AUDIO_CHUNKS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "models/families/encoder_only.h"

namespace npukit::tasks {

struct AudioChunk {
  // In samples.
  int64_t start = 0;
  int64_t length = 0;

  // The frames to keep, of those that the model gives. The rest are context for these.
  int64_t first_frame = 0;
  int64_t end_frame = 0;
};

// One chunk if the audio fits in `max_length` samples. Otherwise a sixth of each overlaps its
// neighbour on either side.
absl::StatusOr<std::vector<AudioChunk>> CutAudio(int64_t samples, int64_t max_length,
                                                 const WaveformInput& model);

}  // namespace npukit::tasks

#endif  // NPUKIT_MODELS_TASKS_AUDIO_CHUNKS_H_
