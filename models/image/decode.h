// Reads JPEG, PNG, WebP, GIF and BMP files as transformers' load_image does: turned upright by
// their EXIF orientation, with any alpha dropped and no colour management. Public API.
#ifndef NPUKIT_MODELS_IMAGE_DECODE_H_
#define NPUKIT_MODELS_IMAGE_DECODE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "models/image/image.h"

namespace npukit {

inline constexpr int64_t kMaxImageFileBytes = int64_t{512} << 20;

// The contents decide the format, whatever the file's name.
absl::StatusOr<Image> LoadImage(const std::string& path);
absl::StatusOr<Image> DecodeImage(std::string_view bytes);

}  // namespace npukit

#endif  // NPUKIT_MODELS_IMAGE_DECODE_H_
