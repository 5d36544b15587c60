#include "models/image/decode.h"

#include <utility>

#include "models/image/codecs.h"
#include "models/image/orientation.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

using std::string_view_literals::operator""sv;

struct Signature {
  size_t offset;
  std::string_view bytes;
  std::string_view format;
};

constexpr Signature kOtherFormats[] = {
    {4, "ftyp", "HEIC, AVIF or video"},
    {0, "II*\0"sv, "TIFF"},
    {0, "MM\0*"sv, "TIFF"},
    {0, "%PDF", "PDF"},
};

absl::StatusOr<StoredImage> DecodeStored(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xD8\xFF")) return DecodeJpeg(bytes);
  if (bytes.starts_with("\x89PNG")) return DecodePng(bytes);
  if (bytes.starts_with("GIF8")) return DecodeGif(bytes);
  if (bytes.starts_with("BM")) return DecodeBmp(bytes);
  if (bytes.starts_with("RIFF") && bytes.size() >= 12 && bytes.substr(8, 4) == "WEBP")
    return DecodeWebp(bytes);
  if (bytes.empty()) return InvalidArgument("the image file is empty");
  for (const Signature& other : kOtherFormats) {
    if (bytes.size() > other.offset && bytes.substr(other.offset).starts_with(other.bytes)) {
      return Unsupported("the file is ", other.format, "; convert it to JPEG or PNG");
    }
  }
  return InvalidArgument("the file is not a JPEG, PNG, WebP, GIF or BMP image");
}

}  // namespace

absl::StatusOr<Image> DecodeImage(std::string_view bytes) {
  NPUKIT_ASSIGN_OR_RETURN(StoredImage stored, DecodeStored(bytes));
  return TurnUpright(std::move(stored.image), ReadOrientation(stored.exif, stored.xmp));
}

absl::StatusOr<Image> LoadImage(const std::string& path) {
  NPUKIT_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, kMaxImageFileBytes));
  return WithContext(DecodeImage(bytes), path);
}

}  // namespace npukit
