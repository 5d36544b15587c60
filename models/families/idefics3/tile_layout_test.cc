#include "models/families/idefics3/tile_layout.h"

#include <map>
#include <vector>

#include "sdk/base/testing.h"

namespace npukit::idefics3 {
namespace {

// The expected values are those of torch.bucketize, as transformers 5.17 calls it. 26, 27 and 32
// are the sides of the published models.
TEST(TileLayoutTest, RoundingMovesThePatchesThatItMovesInTransformers) {
  const std::map<int64_t, std::vector<int64_t>> moved_by_side = {
      {19, {12}},       {25, {5, 9, 10, 11, 12, 13, 15, 18, 20, 23}},
      {26, {}},         {27, {}},
      {29, {3, 6, 24}}, {31, {17, 21, 25, 29}},
      {32, {}},         {38, {12}},
      {40, {19}}};
  for (const auto& [side, expected] : moved_by_side) {
    const std::vector<int64_t> positions = StretchPositions(side, side);
    std::vector<int64_t> moved;
    for (int64_t i = 0; i < side; ++i) {
      if (positions[i] != i) moved.push_back(i);
    }
    EXPECT_EQ(moved, expected) << side;
  }
}

TEST(TileLayoutTest, RefusesAMaskThatIsNoRectangleAtTheTopLeft) {
  const Tensor tile = Tensor::Zeros({DType::kF32, {1, 2, 2}});
  for (const std::vector<int32_t>& mask :
       {std::vector{0, 0, 0, 0}, {0, 1, 0, 1}, {1, 1, 1, 0}, {1, 0, 0, 1}}) {
    EXPECT_ERROR(MakeTowerInputs({.image_size = 2}, tile, mask), "`pixel_attention_mask`");
  }
}

}  // namespace
}  // namespace npukit::idefics3
