#include "models/families/qwen_vl/positions.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sdk/base/status.h"

namespace npukit::qwen_vl {

absl::Status AssignPositions(std::span<const ImageSize> grids, std::span<Tokens> rows) {
  size_t image = 0;
  for (Tokens& row : rows) {
    row.axis_positions.assign(3, std::vector<int32_t>(row.size()));
    const auto is_masked = [&](int64_t t) { return !row.mask.empty() && row.mask[t] == 0; };
    int64_t next = 0;
    for (int64_t t = 0; t < row.size();) {
      const bool is_image = row.ids[t] == kEmbeddedToken;
      if (!is_image && is_masked(t)) {
        ++t;
        continue;
      }
      // A token of text is placed as an image of one token would be.
      const ImageSize grid = is_image ? grids[image++] : ImageSize{1, 1};
      for (int64_t i = 0; i < grid.area(); ++i, ++t) {
        if (is_image && (t == row.size() || row.ids[t] != kEmbeddedToken || is_masked(t))) {
          return InvalidArgument("the ", grid.area(), " tokens of image ", image - 1,
                                 " must stand together in one row, and none may be masked");
        }
        row.axis_positions[0][t] = static_cast<int32_t>(next);
        row.axis_positions[1][t] = static_cast<int32_t>(next + i / grid.width);
        row.axis_positions[2][t] = static_cast<int32_t>(next + i % grid.width);
      }
      next += std::max(grid.height, grid.width);
    }
  }
  return absl::OkStatus();
}

}  // namespace npukit::qwen_vl
