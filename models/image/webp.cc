#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <memory>

#include "models/image/codecs.h"
#include "sdk/base/status.h"

namespace npukit {

namespace {

std::string ChunkOf(const WebPDemuxer* file, const char* name) {
  WebPChunkIterator found;
  if (WebPDemuxGetChunk(file, name, 1, &found) == 0) return "";
  std::string bytes(reinterpret_cast<const char*>(found.chunk.bytes), found.chunk.size);
  WebPDemuxReleaseChunkIterator(&found);
  return bytes;
}

}  // namespace

// As in Pillow, a still picture is read as an animation of one frame.
absl::StatusOr<StoredImage> DecodeWebp(std::string_view bytes) {
  absl::Status corrupt = InvalidArgument("the WebP image is corrupt or truncated");
  const WebPData data{reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
  int width = 0;
  int height = 0;
  if (WebPGetInfo(data.bytes, data.size, &width, &height) == 0) return corrupt;
  NPUKIT_RETURN_IF_ERROR(ValidateImageSize({height, width}));
  const std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> decoder(
      WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  WebPAnimInfo canvas;
  uint8_t* rgba = nullptr;
  int time = 0;
  if (decoder == nullptr || WebPAnimDecoderGetInfo(decoder.get(), &canvas) == 0 ||
      WebPAnimDecoderGetNext(decoder.get(), &rgba, &time) == 0) {
    return corrupt;
  }
  const WebPDemuxer* file = WebPAnimDecoderGetDemuxer(decoder.get());
  StoredImage stored{Image::Black({canvas.canvas_height, canvas.canvas_width}),
                     ChunkOf(file, "EXIF"), ChunkOf(file, "XMP ")};
  for (int64_t i = 0; i < stored.image.size.area(); ++i)
    std::copy_n(rgba + 4 * i, Image::kChannels, &stored.image.pixels[Image::kChannels * i]);
  return stored;
}

}  // namespace npukit
