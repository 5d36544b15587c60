#ifndef NPUKIT_MODELS_IMAGE_RESIZE_H_
#define NPUKIT_MODELS_IMAGE_RESIZE_H_

#include <cstdint>

#include "models/image/image.h"

namespace npukit {

// The numbers are Pillow's, which a processor config's `resample` holds.
enum class Filter : uint8_t {
  kNearest = 0,
  kLanczos = 1,
  kBilinear = 2,
  kBicubic = 3,
  kBox = 4,
  kHamming = 5,
};

// Gives the bytes that Pillow's Image.resize gives. Neither size may be empty.
Image Resize(const Image& image, ImageSize size, Filter filter);

}  // namespace npukit

#endif  // NPUKIT_MODELS_IMAGE_RESIZE_H_
