#ifndef NPUKIT_MODELS_IMAGE_CODECS_H_
#define NPUKIT_MODELS_IMAGE_CODECS_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "models/image/image.h"

namespace npukit {

// Pixels in the order that the file stores them, and the metadata that may say to turn them.
struct StoredImage {
  Image image;
  std::string exif;
  std::string xmp;
};

absl::StatusOr<StoredImage> DecodeJpeg(std::string_view bytes);
absl::StatusOr<StoredImage> DecodePng(std::string_view bytes);
absl::StatusOr<StoredImage> DecodeBmp(std::string_view bytes);

// Of an animation, these give the first frame.
absl::StatusOr<StoredImage> DecodeGif(std::string_view bytes);
absl::StatusOr<StoredImage> DecodeWebp(std::string_view bytes);

}  // namespace npukit

#endif  // NPUKIT_MODELS_IMAGE_CODECS_H_
