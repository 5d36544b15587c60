#include "models/image/orientation.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace npukit {
namespace {

constexpr uint32_t kOrientationTag = 0x0112;
constexpr uint32_t kTypeOf32Bits = 4;
constexpr size_t kEntryBytes = 12;

// EXIF is a TIFF file: a byte order, then the offset of a counted list of entries.
std::optional<int> FromExif(std::string_view tiff) {
  while (tiff.starts_with(kExifPrefix)) tiff.remove_prefix(kExifPrefix.size());
  const bool big_endian = tiff.starts_with("MM");
  if (!big_endian && !tiff.starts_with("II")) return std::nullopt;
  const auto number = [&](size_t offset, size_t bytes) {
    uint32_t value = 0;
    for (size_t i = 0; i < bytes && offset + bytes <= tiff.size(); ++i) {
      value = value << 8 | static_cast<uint8_t>(tiff[offset + (big_endian ? i : bytes - 1 - i)]);
    }
    return value;
  };
  const size_t list = number(4, 4);
  for (size_t i = 0; i < number(list, 2); ++i) {
    const size_t entry = list + 2 + i * kEntryBytes;
    if (number(entry, 2) != kOrientationTag) continue;
    return static_cast<int>(number(entry + 8, number(entry + 2, 2) == kTypeOf32Bits ? 4 : 2));
  }
  return std::nullopt;
}

int FromXmp(std::string_view xmp) {
  for (const std::string_view lead : {"tiff:Orientation=\"", "tiff:Orientation>"}) {
    const size_t at = xmp.find(lead);
    if (at != std::string_view::npos && at + lead.size() < xmp.size()) {
      return xmp[at + lead.size()] - '0';
    }
  }
  return 1;
}

}  // namespace

int ReadOrientation(std::string_view exif, std::string_view xmp) {
  return FromExif(exif).value_or(FromXmp(xmp));
}

Image TurnUpright(Image image, int orientation) {
  if (orientation < 2 || orientation > 8) return image;
  const auto [height, width] = image.size;
  const bool mirror_x = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool mirror_y =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const bool transpose = orientation >= 5;
  Image upright =
      Image::Black(transpose ? ImageSize{.height = width, .width = height} : image.size);
  for (int64_t y = 0; y < height; ++y) {
    for (int64_t x = 0; x < width; ++x) {
      const int64_t row = mirror_y ? height - 1 - y : y;
      const int64_t column = mirror_x ? width - 1 - x : x;
      std::copy_n(image.at(y, x), Image::kChannels,
                  transpose ? upright.at(column, row) : upright.at(row, column));
    }
  }
  return upright;
}

}  // namespace npukit
