#include "tools/examples/text_to_image/png_file.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "libpng16/png.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/status.h"
#include "sdk/tensor/layout.h"

namespace npukit {

absl::Status SavePng(const Tensor& picture, const std::string& path) {
  if (picture.rank() != 4 || picture.dim(0) != 1 || picture.dim(1) != 3)
    return InvalidArgument("the picture is ", ToString(picture.type()), "; it must be [1,3,H,W]");
  std::vector<uint8_t> pixels;
  for (const float value : Transpose(picture, Shape{0, 2, 3, 1}).ToFloats()) {
    if (std::isnan(value)) return InvalidArgument("the picture holds NaN; try a wider precision");
    pixels.push_back(std::lrint(std::clamp(value / 2 + 0.5F, 0.0F, 1.0F) * 255));
  }
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(picture.dim(3)),
                  .height = static_cast<png_uint_32>(picture.dim(2)),
                  .format = PNG_FORMAT_RGB};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0)
    return absl::InternalError(image.message);
  return WriteFile(path, bytes.substr(0, size));
}

}  // namespace npukit
