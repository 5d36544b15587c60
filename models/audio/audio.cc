#include "models/audio/audio.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>
#include <span>

#include "absl/log/check.h"
#include "absl/strings/match.h"
#include "models/audio/codecs.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sndfile.h"
#include "soxr.h"

namespace npukit {
namespace {

constexpr int64_t kBlockFrames = 4096;
constexpr int64_t kMaxPipedBytes = int64_t{4} << 30;
// Some programs store floats on the scale of 32-bit integers. Past that, resampling could overflow.
constexpr double kMaxMagnitude = 0x1p32;

// Converts the rate block by block, so that memory follows the result's size and not the file's.
class Resampler {
 public:
  Resampler(int64_t from, int64_t to) : soxr_(nullptr, soxr_delete) {
    if (from == to) return;
    // soxr's default quality is also librosa's.
    soxr_.reset(soxr_create(from, to, 1, nullptr, nullptr, nullptr, nullptr));
    CHECK(soxr_ != nullptr);
  }

  // An empty block ends the stream.
  void Append(std::span<const float> block, std::vector<float>& samples) {
    if (soxr_ == nullptr) {
      samples.insert(samples.end(), block.begin(), block.end());
      return;
    }
    const bool last = block.empty();
    std::array<float, kBlockFrames> converted;
    size_t made = 0;
    do {
      size_t used = 0;
      CHECK(soxr_process(soxr_.get(), last ? nullptr : block.data(), block.size(), &used,
                         converted.data(), converted.size(), &made) == nullptr);
      samples.insert(samples.end(), converted.begin(), converted.begin() + made);
      block = block.subspan(used);
    } while (last ? made > 0 : !block.empty());
  }

 private:
  std::unique_ptr<soxr, void (*)(soxr_t)> soxr_;
};

// Collects one channel at one rate.
class Mixer {
 public:
  explicit Mixer(int64_t rate) : rate_(rate), source_rate_(rate), resampler_(rate, rate) {}

  absl::Status Append(std::span<const float> interleaved, int channels, int64_t rate) {
    if (rate != source_rate_) {
      resampler_.Append({}, samples_);
      resampler_ = Resampler(source_rate_ = rate, rate_);
    }
    mono_.resize(interleaved.size() / channels);
    auto frame = interleaved.begin();
    for (float& sample : mono_) {
      const double mean = std::accumulate(frame, frame + channels, 0.0) / channels;
      if (std::isnan(mean) || std::abs(mean) > kMaxMagnitude) {
        return InvalidArgument("the audio is corrupt: sample ", frames_, " is ", mean);
      }
      sample = static_cast<float>(mean);
      frame += channels;
      ++frames_;
    }
    if (!mono_.empty()) resampler_.Append(mono_, samples_);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<float>> Finish() && {
    resampler_.Append({}, samples_);
    if (samples_.empty()) return InvalidArgument("the audio is empty: it has no samples");
    return std::move(samples_);
  }

 private:
  int64_t rate_;
  int64_t source_rate_;
  Resampler resampler_;
  int64_t frames_ = 0;
  std::vector<float> mono_;
  std::vector<float> samples_;
};

// An MP3 has no signature, and a recording of a broadcast starts in the middle of a frame. Other
// data holds a few runs of bytes that look like frames, so most of the file must be frames.
bool IsMp3(std::string_view path, std::string_view file) {
  return audio::StartsAsMp3(file) ||
         (absl::EndsWithIgnoreCase(path, ".mp3") &&
          audio::MeasureMp3(file).value_or(audio::Extent()).mpeg_bytes > std::ssize(file) / 2);
}

absl::StatusOr<std::vector<float>> Decode(std::string_view path, std::string_view file,
                                          int64_t rate) {
  if (file.empty()) return InvalidArgument("the audio file is empty");
  const bool is_mp3 = IsMp3(path, file);
  std::vector<audio::Stream> streams = {{file}};
  if (!is_mp3) {
    NPUKIT_ASSIGN_OR_RETURN(streams, audio::SplitStreams(file));
  }
  double seconds = 0;
  for (const audio::Stream& stream : streams) {
    NPUKIT_ASSIGN_OR_RETURN(const audio::Extent extent,
                            is_mp3 ? audio::MeasureMp3(file) : audio::MeasureSound(stream));
    seconds += extent.seconds;
    if (seconds <= kMaxAudioSeconds) continue;
    return InvalidArgument("the audio is longer than the limit of ", kMaxAudioSeconds / 3600,
                           " hours; split it");
  }
  Mixer mixer(rate);
  const audio::SampleSink sink = std::bind_front(&Mixer::Append, &mixer);
  for (const audio::Stream& stream : streams)
    NPUKIT_RETURN_IF_ERROR(is_mp3 ? audio::DecodeMp3(file, sink)
                                  : audio::DecodeSound(stream, sink));
  return std::move(mixer).Finish();
}

}  // namespace

absl::StatusOr<std::vector<float>> LoadAudio(const std::string& path, int64_t sample_rate) {
  NPUKIT_RETURN_IF_ERROR(audio::ValidateRate("the requested", sample_rate));
  if (!IsFile(path)) {
    NPUKIT_ASSIGN_OR_RETURN(const std::string piped, ReadFile(path, kMaxPipedBytes));
    return WithContext(Decode(path, piped, sample_rate), path);
  }
  NPUKIT_ASSIGN_OR_RETURN(const auto file, MappedFile::Open(path));
  const std::string_view bytes(reinterpret_cast<const char*>(file->bytes().data()),
                               file->bytes().size());
  return WithContext(Decode(path, bytes, sample_rate), path);
}

absl::StatusOr<std::vector<float>> DecodeAudio(std::string_view name, std::string_view bytes,
                                               int64_t sample_rate) {
  NPUKIT_RETURN_IF_ERROR(audio::ValidateRate("the requested", sample_rate));
  return Decode(name, bytes, sample_rate);
}

}  // namespace npukit
