#include "models/image/image.h"

#include <algorithm>

#include "sdk/base/status.h"

namespace npukit {

absl::Status ValidateImageSize(ImageSize size) {
  const auto refuse = [&](const auto&... advice) {
    return InvalidArgument("the image is ", size.width, " pixels wide and ", size.height, " high; ",
                           advice...);
  };
  if (std::min(size.height, size.width) < 1) return refuse("both must be at least 1");
  if (std::max(size.height, size.width) > kMaxImageSide || size.area() > kMaxImagePixels) {
    return refuse("scale it down to the limit of ", kMaxImagePixels, " pixels, and ", kMaxImageSide,
                  " on a side");
  }
  return absl::OkStatus();
}

absl::Status ValidateImage(const Image& image) {
  NPUKIT_RETURN_IF_ERROR(ValidateImageSize(image.size));
  const int64_t bytes = image.size.area() * Image::kChannels;
  if (std::ssize(image.pixels) == bytes) return absl::OkStatus();
  return InvalidArgument("the image holds ", image.pixels.size(), " bytes; RGB at its size takes ",
                         bytes);
}

}  // namespace npukit
