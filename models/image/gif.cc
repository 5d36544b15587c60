#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "models/image/codecs.h"
#include "sdk/base/status.h"

namespace npukit {

namespace {

absl::Status Corrupt() { return InvalidArgument("the GIF image is corrupt or truncated"); }

int ReadBytes(GifFileType* file, GifByteType* target, int count) {
  auto& rest = *static_cast<std::string_view*>(file->UserData);
  const size_t size = rest.copy(reinterpret_cast<char*>(target), count);
  rest.remove_prefix(size);
  return static_cast<int>(size);
}

// Reads up to the pixels of the first frame. Gives the colour of the canvas around that frame,
// which for Pillow is the transparent one, or else the first.
absl::StatusOr<int> SeekFrame(GifFileType* file) {
  int around = 0;
  for (GifRecordType type; DGifGetRecordType(file, &type) == GIF_OK;) {
    if (type == IMAGE_DESC_RECORD_TYPE && DGifGetImageDesc(file) == GIF_OK) return around;
    int code = 0;
    GifByteType* block = nullptr;
    if (type != EXTENSION_RECORD_TYPE || DGifGetExtension(file, &code, &block) != GIF_OK) break;
    if (GraphicsControlBlock control; code == GRAPHICS_EXT_FUNC_CODE && block != nullptr &&
                                      DGifExtensionToGCB(block[0], block + 1, &control) == GIF_OK) {
      around = std::max(control.TransparentColor, 0);
    }
    while (block != nullptr) {
      if (DGifGetExtensionNext(file, &block) != GIF_OK) return Corrupt();
    }
  }
  return Corrupt();
}

// The rows of a frame in the order that they are stored.
std::vector<int> RowOrder(const GifImageDesc& frame) {
  using Passes = std::vector<std::pair<int, int>>;
  std::vector<int> rows;
  for (const auto& [first, step] :
       frame.Interlace ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}}) {
    for (int row = first; row < frame.Height; row += step) rows.push_back(row);
  }
  return rows;
}

}  // namespace

absl::StatusOr<StoredImage> DecodeGif(std::string_view bytes) {
  const auto close = [](GifFileType* file) { DGifCloseFile(file, nullptr); };
  int error = 0;
  const std::unique_ptr<GifFileType, decltype(close)> file(DGifOpen(&bytes, ReadBytes, &error));
  if (file == nullptr) return Corrupt();
  NPUKIT_ASSIGN_OR_RETURN(const int around, SeekFrame(file.get()));
  const GifImageDesc& frame = file->Image;
  const ImageSize size{std::max(file->SHeight, frame.Top + frame.Height),
                       std::max(file->SWidth, frame.Left + frame.Width)};
  NPUKIT_RETURN_IF_ERROR(ValidateImageSize(size));
  NPUKIT_RETURN_IF_ERROR(ValidateImageSize({frame.Height, frame.Width}));

  const ColorMapObject* palette = frame.ColorMap != nullptr ? frame.ColorMap : file->SColorMap;
  const auto paint = [palette](int index, uint8_t* pixel) {
    const auto grey = static_cast<GifByteType>(palette == nullptr ? index : 0);
    const GifColorType colour = palette != nullptr && index < palette->ColorCount
                                    ? palette->Colors[index]
                                    : GifColorType{grey, grey, grey};
    std::ranges::copy(std::array{colour.Red, colour.Green, colour.Blue}, pixel);
  };
  Image image = Image::Black(size);
  for (int64_t i = 0; i < size.area(); ++i) paint(around, &image.pixels[Image::kChannels * i]);
  std::vector<GifPixelType> line(frame.Width);
  for (const int row : RowOrder(frame)) {
    if (DGifGetLine(file.get(), line.data(), frame.Width) != GIF_OK) return Corrupt();
    for (int x = 0; x < frame.Width; ++x) paint(line[x], image.at(frame.Top + row, frame.Left + x));
  }
  return StoredImage{std::move(image)};
}

}  // namespace npukit
