// One stream in memory, through libsndfile.
#include <sndfile.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "models/audio/audio.h"
#include "models/audio/codecs.h"
#include "sdk/base/status.h"

namespace npukit::audio {

namespace {

constexpr int64_t kBlockFrames = 4096;

class SoundFile {
 public:
  explicit SoundFile(const Stream& stream) : stream_(stream), file_(nullptr, sf_close) {}

  absl::Status Open() {
    SF_VIRTUAL_IO io{.get_filelen = [](void* self) { return Of(self).size(); },
                     .seek = Seek,
                     .read = Read,
                     .tell = [](void* self) { return Of(self).position_; }};
    file_.reset(sf_open_virtual(&io, SFM_READ, &info_, this));
    if (file_ != nullptr) return ValidateRate("the file's", info_.samplerate);
    return InvalidArgument("the file is corrupt, or is not WAV, FLAC, OGG or MP3 audio: ",
                           sf_strerror(nullptr));
  }

  int rate() const { return info_.samplerate; }
  bool is_mpeg() const { return (info_.format & SF_FORMAT_SUBMASK) == SF_FORMAT_MPEG_LAYER_III; }

  // The length that the header promises, or 0.
  int64_t promised() const { return info_.frames == SF_COUNT_MAX ? 0 : info_.frames; }

  // Gives the number of frames, and stops soon after kMaxAudioSeconds.
  absl::StatusOr<int64_t> Decode(const SampleSink& sink) {
    std::vector<float> block(kBlockFrames * info_.channels);
    int64_t frames = 0;
    while (frames <= kMaxAudioSeconds * rate()) {
      const int64_t count = sf_readf_float(file_.get(), block.data(), kBlockFrames);
      if (sf_error(file_.get()) != SF_ERR_NO_ERROR)
        return InvalidArgument("the audio is corrupt or truncated: ", sf_strerror(file_.get()));
      if (count <= 0) break;
      frames += count;
      NPUKIT_RETURN_IF_ERROR(
          sink(std::span(block).first(count * info_.channels), info_.channels, rate()));
    }
    return frames;
  }

 private:
  static SoundFile& Of(void* self) { return *static_cast<SoundFile*>(self); }
  sf_count_t size() const { return std::ssize(stream_.bytes); }

  static sf_count_t Seek(sf_count_t offset, int whence, void* self) {
    SoundFile& file = Of(self);
    const sf_count_t base = whence == SEEK_SET   ? 0
                            : whence == SEEK_CUR ? file.position_
                                                 : file.size();
    if (offset < -base || offset > SF_COUNT_MAX - base) return -1;
    return file.position_ = base + offset;
  }

  static sf_count_t Read(void* target, sf_count_t count, void* self) {
    SoundFile& file = Of(self);
    if (file.position_ >= file.size() || count < 0) return 0;
    char* const bytes = static_cast<char*>(target);
    count = static_cast<sf_count_t>(file.stream_.bytes.copy(bytes, count, file.position_));
    // A size of all ones is how a WAV says that it goes on to the end of the file.
    if (const auto at = static_cast<sf_count_t>(file.stream_.unknown_size_at); at > 0) {
      for (sf_count_t i = std::max(at, file.position_);
           i < std::min(at + 4, file.position_ + count); ++i)
        bytes[i - file.position_] = '\xFF';
    }
    file.position_ += count;
    return count;
  }

  Stream stream_;
  sf_count_t position_ = 0;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file_;
};

}  // namespace

absl::Status ValidateRate(std::string_view whose, int64_t rate) {
  if (rate >= kMinSampleRate && rate <= kMaxSampleRate) return absl::OkStatus();
  return InvalidArgument(whose, " sample rate is ", rate, " Hz; it must be from ", kMinSampleRate,
                         " to ", kMaxSampleRate);
}

absl::StatusOr<Extent> MeasureSound(const Stream& stream) {
  SoundFile file(stream);
  NPUKIT_RETURN_IF_ERROR(file.Open());
  if (file.is_mpeg()) return MeasureMp3(stream.bytes);
  int64_t frames = file.promised();
  if (frames == 0) {
    NPUKIT_ASSIGN_OR_RETURN(frames, file.Decode([](auto...) { return absl::OkStatus(); }));
  }
  return Extent{.seconds = static_cast<double>(frames) / file.rate()};
}

absl::Status DecodeSound(const Stream& stream, const SampleSink& sink) {
  SoundFile file(stream);
  NPUKIT_RETURN_IF_ERROR(file.Open());
  if (file.is_mpeg()) return DecodeMp3(stream.bytes, sink);
  NPUKIT_ASSIGN_OR_RETURN(const int64_t frames, file.Decode(sink));
  if (frames >= file.promised()) return absl::OkStatus();
  return InvalidArgument("the audio is corrupt or truncated: it has ", frames, " of the ",
                         file.promised(), " samples that its header promises");
}

}  // namespace npukit::audio
