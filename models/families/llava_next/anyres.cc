#include "models/families/llava_next/anyres.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/log/check.h"
#include "sdk/base/status.h"

namespace npukit {

ImageSize SelectGrid(const AnyresGrids& grids, ImageSize image) {
  CHECK(!grids.pinpoints.empty());
  return std::ranges::min(grids.pinpoints, {}, [&](ImageSize grid) {
    // In floating point as in transformers, whose rounding decides some ties.
    const double scale = std::min(static_cast<double>(grid.width) / image.width,
                                  static_cast<double>(grid.height) / image.height);
    const ImageSize scaled{.height = static_cast<int64_t>(image.height * scale),
                           .width = static_cast<int64_t>(image.width * scale)};
    return std::pair(-std::min(scaled.area(), image.area()), grid.area());
  });
}

absl::StatusOr<AnyresLayout> LayOutAnyres(const AnyresGrids& grids, int64_t patch_size,
                                          ImageSize image) {
  NPUKIT_RETURN_IF_ERROR(ValidateImageSize(image));
  const ImageSize grid = SelectGrid(grids, image);
  const int64_t tiles_across = grid.width / grids.tile_size;
  const int64_t tiles_down = grid.height / grids.tile_size;

  // From here on, lengths count patches. transformers rounds its quotients to seven decimals
  // before it truncates them, which equals whole-number division for sides up to kMaxImageSide.
  const int64_t side = grids.tile_size / patch_size;
  const int64_t rows = tiles_down * side;
  const int64_t columns = tiles_across * side;
  const bool wider = image.width * rows > columns * image.height;
  const int64_t top = wider ? (rows - image.height * columns / image.width) / 2 : 0;
  const int64_t left = wider ? 0 : (columns - image.width * rows / image.height) / 2;

  AnyresLayout layout{.tiles = 1 + tiles_down * tiles_across,
                      .order = std::vector<int32_t>(side * side)};
  std::iota(layout.order.begin(), layout.order.end(), 0);
  for (int64_t y = top; y < rows - top; ++y) {
    for (int64_t x = left; x < columns - left; ++x) {
      const int64_t tile = 1 + y / side * tiles_across + x / side;
      layout.order.push_back((tile * side + y % side) * side + x % side);
    }
    layout.order.push_back(AnyresLayout::kNewline);
  }
  return layout;
}

}  // namespace npukit
