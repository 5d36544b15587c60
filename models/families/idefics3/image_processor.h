#ifndef NPUKIT_MODELS_FAMILIES_IDEFICS3_IMAGE_PROCESSOR_H_
#define NPUKIT_MODELS_FAMILIES_IDEFICS3_IMAGE_PROCESSOR_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "models/image/image.h"
#include "models/image/pixel_settings.h"
#include "sdk/tensor/tensor.h"

namespace npukit::idefics3 {

// Stretches a picture over a grid of square tiles, as transformers' class of this name does, and
// its SmolVLMImageProcessor.
class Idefics3ImageProcessor {
 public:
  static absl::StatusOr<Idefics3ImageProcessor> Load(const std::string& folder);

  int64_t tile_size() const { return tile_size_; }

  // The rows and columns of tiles for a picture of a valid size. Both are 0 if it is not split.
  ImageSize Grid(ImageSize size) const;

  // f32[tiles,3,tile_size,tile_size]: the grid row by row, then the whole picture.
  absl::StatusOr<Tensor> Process(const Image& image) const;

 private:
  explicit Idefics3ImageProcessor(const Settings& config);

  // What the setting `size` makes of a picture, before it is fitted to tiles.
  ImageSize Scaled(ImageSize size) const;

  bool resizes_;
  bool splits_;

  // `size` gives either a longest edge, or else an exact size.
  int64_t longest_edge_ = 0;
  ImageSize exact_size_;

  int64_t tile_size_;
  Filter filter_;
  Normalizer normalizer_;
};

}  // namespace npukit::idefics3

#endif  // NPUKIT_MODELS_FAMILIES_IDEFICS3_IMAGE_PROCESSOR_H_
