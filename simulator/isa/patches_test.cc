#include "simulator/isa/patches.h"

#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace npukit::sim {
namespace {

using testing::ElementsAre;

// The tile that a load gives, where each element of an image of 2 x 3 pixels is its own index.
std::vector<int64_t> Unfold(bool clamps, const Arguments<int64_t>& arguments) {
  const Patches patches{.down = {{.size = 2, .taps = 2}, 1},
                        .across = {{.size = 3, .taps = 2, .stride = 2, .after = 1}, 2},
                        .channels = 1,
                        .clamps = clamps};
  std::vector<int64_t> tile(arguments.rows * arguments.columns, -2);
  ForEachPatchRun({.row_stride = 1, .patches = patches}, arguments, [&](const PatchRun& run) {
    for (int64_t i = 0; i < run.count; ++i)
      tile.at(run.row * arguments.columns + run.column + i) = run.start < 0 ? -1 : run.start + i;
  });
  return tile;
}

TEST(PatchesTest, PaddingIsZerosOrTheNearestPixel) {
  EXPECT_THAT(Unfold(false, {.rows = 2, .columns = 4}), ElementsAre(0, 1, 3, 4, 2, -1, 5, -1));
  EXPECT_THAT(Unfold(true, {.rows = 2, .columns = 4}), ElementsAre(0, 1, 3, 4, 2, 2, 5, 5));
}

TEST(PatchesTest, ATileMayStartInsideAWindowOfALaterImage) {
  EXPECT_THAT(Unfold(false, {.rows = 1, .columns = 2, .first_row = 2, .origin = 1}),
              ElementsAre(7, 9));
}

}  // namespace
}  // namespace npukit::sim
