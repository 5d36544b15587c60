// How Idefics3 cuts a tile into patches, and what its vision tower is told about each.
#ifndef NPUKIT_MODELS_FAMILIES_IDEFICS3_TILE_LAYOUT_H_
#define NPUKIT_MODELS_FAMILIES_IDEFICS3_TILE_LAYOUT_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/base/settings.h"
#include "sdk/tensor/tensor.h"

namespace npukit::idefics3 {

// An input of the tower, i32[1,patches]: the order of its patches in the pixel shuffle, where each
// run of `scale` * `scale` makes one token.
inline constexpr std::string_view kShuffle = "shuffle";

struct TileLayout {
  // The side of the table of learned positions.
  int64_t table_side() const { return image_size / patch_size; }

  // The tokens of a tile whose side is `tile_size` pixels. An error unless they are whole.
  absl::StatusOr<int64_t> Tokens(int64_t tile_size) const;

  // The side of the largest tile: by the option `image_size` or, if that is empty, the larger of
  // the model's own size and that of the processor in `folder`.
  absl::StatusOr<int64_t> LargestTile(const std::vector<int64_t>& option,
                                      const std::string& folder) const;

  int64_t channels = 1;
  int64_t image_size = 1;
  int64_t patch_size = 1;

  // A square of `scale` by `scale` patches becomes one token.
  int64_t scale = 1;
};

// `config` is the whole model's, and takes the errors.
TileLayout ReadTileLayout(const Settings& config);

// The entry of a table of `entries` that each of `count` patches takes, along one axis.
std::vector<int64_t> StretchPositions(int64_t count, int64_t entries);

// `tile` is [channels,size,size], of a size that Tokens accepts. `mask` has a value for each of its
// pixels, or is empty to keep them all.
absl::StatusOr<TensorMap> MakeTowerInputs(const TileLayout& layout, const Tensor& tile,
                                          std::span<const int32_t> mask);

}  // namespace npukit::idefics3

#endif  // NPUKIT_MODELS_FAMILIES_IDEFICS3_TILE_LAYOUT_H_
