#include "models/audio/audio.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <memory>
#include <numeric>
#include <span>

#include "absl/log/check.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sndfile.h"
#include "soxr.h"

namespace npukit {
namespace {

constexpr int64_t kBlockFrames = 4096;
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

absl::Status ValidateRate(std::string_view whose, int64_t rate) {
  if (rate >= kMinSampleRate && rate <= kMaxSampleRate) return absl::OkStatus();
  return InvalidArgument(whose, " sample rate is ", rate, " Hz; it must be from ", kMinSampleRate,
                         " to ", kMaxSampleRate);
}

absl::Status ValidateLength(int64_t frames, int64_t rate) {
  if (frames <= kMaxAudioSeconds * rate) return absl::OkStatus();
  return InvalidArgument("the audio is longer than the limit of ", kMaxAudioSeconds / 3600,
                         " hours; split it");
}

// The length that the header promises, or 0. A stream's is unknown and an MP3's may be a guess.
int64_t PromisedFrames(const SF_INFO& info) {
  const bool exact = info.seekable && info.frames != SF_COUNT_MAX &&
                     (info.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_MPEG;
  return exact ? info.frames : 0;
}

absl::StatusOr<std::vector<float>> ReadSamples(SNDFILE* file, const SF_INFO& info, int64_t rate) {
  NPUKIT_RETURN_IF_ERROR(ValidateRate("the file's", info.samplerate));
  const int64_t promised = PromisedFrames(info);
  NPUKIT_RETURN_IF_ERROR(ValidateLength(promised, info.samplerate));

  Resampler resampler(info.samplerate, rate);
  std::vector<float> samples;
  std::vector<float> interleaved(kBlockFrames * info.channels);
  std::vector<float> mono;
  int64_t frames = 0;
  do {
    mono.resize(std::max<int64_t>(sf_readf_float(file, interleaved.data(), kBlockFrames), 0));
    if (sf_error(file) != SF_ERR_NO_ERROR) {
      return InvalidArgument("the audio is corrupt or truncated: ", sf_strerror(file));
    }
    auto frame = interleaved.begin();
    for (float& sample : mono) {
      const double mean = std::accumulate(frame, frame + info.channels, 0.0) / info.channels;
      if (std::isnan(mean) || std::abs(mean) > kMaxMagnitude) {
        return InvalidArgument("the audio is corrupt: sample ", frames, " is ", mean);
      }
      sample = static_cast<float>(mean);
      frame += info.channels;
      ++frames;
    }
    NPUKIT_RETURN_IF_ERROR(ValidateLength(frames, info.samplerate));
    resampler.Append(mono, samples);
  } while (!mono.empty());

  if (frames < promised) {
    return InvalidArgument("the audio is corrupt or truncated: it has ", frames, " of the ",
                           promised, " samples that its header promises");
  }
  if (samples.empty()) return InvalidArgument("the audio is empty: it has no samples");
  return samples;
}

}  // namespace

absl::StatusOr<std::vector<float>> LoadAudio(const std::string& path, int64_t sample_rate) {
  NPUKIT_RETURN_IF_ERROR(ValidateRate("the requested", sample_rate));
  if (access(path.c_str(), R_OK) != 0) return SystemError(errno, "read", path);
  if (IsDirectory(path)) return SystemError(EISDIR, "read", path);
  if (IsFile(path) && ReadFile(path, 0).ok())
    return InvalidArgument(path, ": the audio file is empty");
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file(sf_open(path.c_str(), SFM_READ, &info),
                                                         sf_close);
  if (file == nullptr) {
    return InvalidArgument(path, ": the file is corrupt, or is not WAV, FLAC, OGG or MP3 audio: ",
                           sf_strerror(nullptr));
  }
  return WithContext(ReadSamples(file.get(), info, sample_rate), path);
}

}  // namespace npukit
