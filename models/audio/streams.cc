// Where the streams of a sound file begin and end. libsndfile reads only the first that it is
// given.
#include <ogg/ogg.h>

#include <algorithm>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "models/audio/codecs.h"
#include "sdk/base/status.h"

namespace npukit::audio {

namespace {

using std::string_view_literals::operator""sv;

// Opening a stream takes about a millisecond, however short it is.
constexpr size_t kMaxStreams = 4096;

std::string_view SkipId3(std::string_view file) {
  constexpr size_t kHeaderBytes = 10;
  while (file.size() >= kHeaderBytes && file.starts_with("ID3")) {
    size_t size = 0;
    for (const char byte : file.substr(6, 4)) size = size << 7 | (byte & 0x7F);
    file.remove_prefix(std::min(kHeaderBytes + size, file.size()));
    file.remove_prefix(std::min(file.find_first_not_of('\0'), file.size()));
  }
  return file;
}

// A link begins with the first pages of all its logical streams, which may be several.
Stream FirstOgg(std::string_view file) {
  constexpr size_t kBlockBytes = 1 << 16;
  ogg_sync_state state;
  ogg_sync_init(&state);
  const absl::Cleanup clear = [&state] { ogg_sync_clear(&state); };
  bool has_begun = false;
  for (size_t fed = 0, at = 0;;) {
    ogg_page page;
    const auto size = ogg_sync_pageseek(&state, &page);
    if (size > 0 && ogg_page_bos(&page) && has_begun) return {file.substr(0, at)};
    has_begun = has_begun || (size > 0 && !ogg_page_bos(&page));
    at += std::abs(size);
    if (size != 0) continue;
    if (fed == file.size()) return {file};
    const std::string_view block = file.substr(fed, kBlockBytes);
    std::ranges::copy(block, ogg_sync_buffer(&state, std::ssize(block)));
    ogg_sync_wrote(&state, std::ssize(block));
    fed += block.size();
  }
}

// Nothing says how many bytes a FLAC stream has, but the next begins with eight known ones: the
// signature, and the header of a block of 34 bytes that may be marked as the last.
Stream FirstFlac(std::string_view file) {
  size_t at = 0;
  while ((at = file.find("fLaC", at + 1)) != std::string_view::npos) {
    const std::string_view block = file.substr(at + 4, 4);
    if (block == "\0\0\0\x22"sv || block == "\x80\0\0\x22"sv) break;
  }
  return {file.substr(0, at)};
}

bool IsWav(std::string_view file) {
  return file.size() >= 12 && file.starts_with("RIFF") && file.substr(8, 4) == "WAVE";
}

Stream FirstWav(std::string_view file) {
  const auto size_of = [&](size_t chunk) {
    uint32_t size = 0;
    std::memcpy(&size, &file[chunk + 4], sizeof(size));
    return size_t{size};
  };
  const size_t end = 8 + size_of(0);
  for (const size_t next : {end, end + end % 2}) {
    if (next < file.size() && IsWav(file.substr(next))) return {file.substr(0, next)};
  }
  for (size_t chunk = 12; chunk + 8 <= file.size();
       chunk += 8 + size_of(chunk) + size_of(chunk) % 2) {
    if (file.substr(chunk, 4) != "data") continue;
    // If the file's own size is right, what follows an empty chunk is other chunks.
    if (size_of(chunk) == 0 && end != file.size()) return {file, chunk + 4};
    break;
  }
  return {file};
}

}  // namespace

bool StartsAsMp3(std::string_view file) {
  file = SkipId3(file);
  // Eleven ones, the version, and a layer. AAC has the same start, with a layer of 0.
  return file.size() > 1 && file[0] == '\xFF' && (file[1] & 0xE0) == 0xE0 && (file[1] & 6) != 0;
}

absl::StatusOr<std::vector<Stream>> SplitStreams(std::string_view file) {
  std::vector<Stream> streams;
  file = SkipId3(file);
  do {
    if (streams.size() == kMaxStreams)
      return InvalidArgument("the file joins more than the limit of ", kMaxStreams, " recordings");
    streams.push_back(file.starts_with("OggS")   ? FirstOgg(file)
                      : file.starts_with("fLaC") ? FirstFlac(file)
                      : IsWav(file)              ? FirstWav(file)
                                                 : Stream{file});
    file.remove_prefix(streams.back().bytes.size());
  } while (!file.empty());
  return streams;
}

}  // namespace npukit::audio
