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

  // Which of the frames that the model gives for this chunk to keep. The end is exclusive.
  int64_t first_frame = 0;
  int64_t end_frame = 0;
};

// One chunk if the audio fits in `max_length` samples. Otherwise the chunks overlap: a sixth of a
// chunk at each end only gives the model context, and its frames are taken from the neighbour.
absl::StatusOr<std::vector<AudioChunk>> ChunkAudio(int64_t samples, int64_t max_length,
                                                   const WaveformInput& model);

}  // namespace npukit::tasks

#endif  // NPUKIT_MODELS_TASKS_AUDIO_CHUNKS_H_
