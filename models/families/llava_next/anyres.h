// LlavaNext's any-resolution geometry. A picture becomes a base tile, which shows all of it, and a
// grid of tiles, which shows it larger between black bars. The model drops the bars' features.
#ifndef NPUKIT_MODELS_FAMILIES_LLAVA_NEXT_ANYRES_H_
#define NPUKIT_MODELS_FAMILIES_LLAVA_NEXT_ANYRES_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "models/image/image.h"

namespace npukit {

struct AnyresGrids {
  // The sizes that a grid may have, in pixels: at least one, each a whole number of tiles.
  std::vector<ImageSize> pinpoints;
  int64_t tile_size = 0;
};

// The pinpoint that keeps the most of the picture's pixels, and then wastes the fewest.
ImageSize SelectGrid(const AnyresGrids& grids, ImageSize image);

struct AnyresLayout {
  static constexpr int32_t kNewline = -1;

  // The base tile included.
  int64_t tiles = 0;
  // One entry per image token: a row of the [tiles * patches per tile] features, or kNewline.
  std::vector<int32_t> order;
};

// `image` is the size before any resizing, as in transformers' `image_sizes`.
absl::StatusOr<AnyresLayout> LayOutAnyres(const AnyresGrids& grids, int64_t patch_size,
                                          ImageSize image);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_LLAVA_NEXT_ANYRES_H_
