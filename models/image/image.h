// Pictures in host memory. Public API.
#ifndef NPUKIT_MODELS_IMAGE_IMAGE_H_
#define NPUKIT_MODELS_IMAGE_IMAGE_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"

namespace npukit {

// The count at which Pillow refuses an image.
inline constexpr int64_t kMaxImagePixels = 178'956'970;
inline constexpr int64_t kMaxImageSide = 1'000'000;

struct ImageSize {
  int64_t height = 0;
  int64_t width = 0;

  int64_t area() const { return height * width; }
  bool operator==(const ImageSize& other) const = default;
};

// 8-bit RGB, in rows from the top.
struct Image {
  static constexpr int64_t kChannels = 3;

  static Image Black(ImageSize size) {
    return {.size = size, .pixels = std::vector<uint8_t>(size.area() * kChannels)};
  }

  const uint8_t* at(int64_t y, int64_t x) const {
    return &pixels[(y * size.width + x) * kChannels];
  }
  uint8_t* at(int64_t y, int64_t x) { return &pixels[(y * size.width + x) * kChannels]; }

  ImageSize size;
  std::vector<uint8_t> pixels;
};

// Checks a size from outside against the limits above.
absl::Status ValidateImageSize(ImageSize size);

// Also checks that `pixels` has the length that the size calls for.
absl::Status ValidateImage(const Image& image);

}  // namespace npukit

#endif  // NPUKIT_MODELS_IMAGE_IMAGE_H_
