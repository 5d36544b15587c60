// MP3 through libmpg123. libsndfile stops at the length that it guessed from the first frame.
#include <mpg123.h>

#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/log/check.h"
#include "models/audio/audio.h"
#include "models/audio/codecs.h"
#include "sdk/base/status.h"

namespace npukit::audio {

namespace {

absl::Status Corrupt(mpg123_handle* decoder) {
  return InvalidArgument("the MP3 audio is corrupt: ", mpg123_strerror(decoder));
}

// Calls `visit` with the decoder at each frame, until it returns false.
absl::Status ForEachFrame(
    std::string_view bytes,
    absl::FunctionRef<absl::StatusOr<bool>(mpg123_handle*, const mpg123_frameinfo2&)> visit) {
  constexpr size_t kBlockBytes = 1 << 16;
  const std::unique_ptr<mpg123_handle, void (*)(mpg123_handle*)> owner(mpg123_new(nullptr, nullptr),
                                                                       mpg123_delete);
  mpg123_handle* const decoder = owner.get();
  CHECK(decoder != nullptr);
  mpg123_param2(decoder, MPG123_ADD_FLAGS, MPG123_QUIET | MPG123_SKIP_ID3V2, 0);
  // Between joined files lie tags of any size.
  mpg123_param2(decoder, MPG123_RESYNC_LIMIT, -1, 0);
  mpg123_format_none(decoder);
  mpg123_format2(decoder, 0, MPG123_MONO | MPG123_STEREO, MPG123_ENC_FLOAT_32);
  if (mpg123_open_feed(decoder) != MPG123_OK) return Corrupt(decoder);
  for (bool more = true; more;) {
    const int result = mpg123_framebyframe_next(decoder);
    if (result == MPG123_NEED_MORE) {
      const std::string_view block = bytes.substr(0, kBlockBytes);
      bytes.remove_prefix(block.size());
      more = !block.empty();
      if (more && mpg123_feed(decoder, reinterpret_cast<const unsigned char*>(block.data()),
                              block.size()) != MPG123_OK) {
        return Corrupt(decoder);
      }
      continue;
    }
    mpg123_frameinfo2 frame{};
    if ((result != MPG123_OK && result != MPG123_NEW_FORMAT) ||
        mpg123_info2(decoder, &frame) != MPG123_OK) {
      return Corrupt(decoder);
    }
    NPUKIT_ASSIGN_OR_RETURN(more, visit(decoder, frame));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Extent> MeasureMp3(std::string_view bytes) {
  Extent extent;
  NPUKIT_RETURN_IF_ERROR(
      ForEachFrame(bytes, [&](mpg123_handle* decoder, const mpg123_frameinfo2& frame) {
        extent.seconds += mpg123_tpf(decoder);
        extent.mpeg_bytes += frame.framesize;
        return extent.seconds <= kMaxAudioSeconds;
      }));
  return extent;
}

absl::Status DecodeMp3(std::string_view bytes, const SampleSink& sink) {
  return ForEachFrame(
      bytes, [&](mpg123_handle* decoder, const mpg123_frameinfo2& frame) -> absl::StatusOr<bool> {
        unsigned char* samples = nullptr;
        size_t size = 0;
        if (mpg123_framebyframe_decode64(decoder, nullptr, &samples, &size) != MPG123_OK)
          return Corrupt(decoder);
        NPUKIT_RETURN_IF_ERROR(sink({reinterpret_cast<const float*>(samples), size / sizeof(float)},
                                    frame.mode == MPG123_M_MONO ? 1 : 2, frame.rate));
        return true;
      });
}

}  // namespace npukit::audio
