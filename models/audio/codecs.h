// The decoders behind LoadAudio.
#ifndef NPUKIT_MODELS_AUDIO_CODECS_H_
#define NPUKIT_MODELS_AUDIO_CODECS_H_

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace npukit::audio {

// Takes interleaved samples. The channels and the rate may change from one call to the next.
using SampleSink =
    std::function<absl::Status(std::span<const float> samples, int channels, int64_t rate)>;

// One complete stream of a file, which may hold several end to end.
struct Stream {
  std::string_view bytes;
  // For a WAV whose writer never came back to its header: the offset of the size of its data.
  size_t unknown_size_at = 0;
};

// The links of a chained Ogg file, or FLAC or WAV files that were joined. Any other file is one.
absl::StatusOr<std::vector<Stream>> SplitStreams(std::string_view file);

// Whether the first thing after any ID3 tags is an MPEG audio frame.
bool StartsAsMp3(std::string_view file);

// What a stream holds, found without keeping its samples. The count stops soon after
// kMaxAudioSeconds.
struct Extent {
  double seconds = 0;
  // Of MPEG audio: how many bytes of the stream are frames. It is 0 for any other format.
  int64_t mpeg_bytes = 0;
};

// With libmpg123, to the last frame, whatever length a tag states.
absl::StatusOr<Extent> MeasureMp3(std::string_view bytes);
absl::Status DecodeMp3(std::string_view bytes, const SampleSink& sink);

// With libsndfile. For MPEG audio in a WAV file, MeasureSound gives MeasureMp3's result.
absl::StatusOr<Extent> MeasureSound(const Stream& stream);
absl::Status DecodeSound(const Stream& stream, const SampleSink& sink);

absl::Status ValidateRate(std::string_view whose, int64_t rate);

}  // namespace npukit::audio

#endif  // NPUKIT_MODELS_AUDIO_CODECS_H_
