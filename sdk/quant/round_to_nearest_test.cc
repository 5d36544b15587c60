#include "sdk/quant/round_to_nearest.h"

#include <cmath>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace npukit {
namespace {

using testing::ElementsAre;

Tensor Matrix(int64_t rows, const std::vector<float>& values) {
  return Tensor::FromFloats({rows, std::ssize(values) / rows}, values);
}

TEST(RoundToNearestTest, IntegersAreOffsetAndPackedLowHalfFirst) {
  const QuantizedType type{FindElementFormat("uint", 4), 2};
  const Tensor matrix = Matrix(1, {14, -4.2, 0, 0});
  EXPECT_THAT(AbsmaxGrid(matrix, type).scales.ToFloats(), ElementsAre(2, 0));
  EXPECT_THAT(RoundToCodes(matrix, AbsmaxGrid(matrix, type)).ToInts(), ElementsAre(0x6F, 0x88));
}

// 28 lies in the binade of 16, and e2m1's highest is that of 4. So the scale is 4, and the weights
// are 7, which saturates to 6, then -1.5, 0.5 and 2.
TEST(RoundToNearestTest, Mxfp4TakesAPowerOfTwoAndSaturates) {
  const QuantizedType type{FindElementFormat("e2m1", 4), 4, 1, DType::kF8E8M0};
  const Tensor matrix = Matrix(1, {28, -6, 2, 8.5});
  EXPECT_THAT(AbsmaxGrid(matrix, type).scales.values<uint8_t>(), ElementsAre(127 + 2));
  EXPECT_THAT(RoundToCodes(matrix, AbsmaxGrid(matrix, type)).ToInts(), ElementsAre(0xB7, 0x41));
}

TEST(RoundToNearestTest, RowsShareAScaleAndTheLastBlockIsShort) {
  const QuantizedType type{FindElementFormat("e4m3", 8), 1, 2};
  const Tensor matrix = Matrix(3, {2, 448, 896, -1, 224, NAN});
  EXPECT_THAT(AbsmaxGrid(matrix, type).scales.ToFloats(), ElementsAre(2, 1, 0.5, testing::IsNan()));
  // In e4m3, 1 is 0x38 and 448 is 0x7E.
  EXPECT_THAT(RoundToCodes(matrix, AbsmaxGrid(matrix, type)).ToInts(),
              ElementsAre(0x38, 0x7E, 0x7E, 0xB8, 0x7E, 0));
}

// The tensor scale is 5376 / (6 * 448) = 2, which leaves the blocks' scales 448 and 1.
TEST(RoundToNearestTest, Nvfp4SharesAScaleOverTheTensor) {
  const Tensor matrix = Matrix(1, {5376, -896, 12, 3.2});
  const Grid grid = AbsmaxGrid(matrix, {FindElementFormat("e2m1", 4), 2, 1, DType::kF8E4M3});
  EXPECT_EQ(grid.tensor_scale, 2);
  EXPECT_THAT(grid.scales.ToFloats(), ElementsAre(448, 1));
  EXPECT_THAT(Dequantize(RoundToCodes(matrix, grid), grid).ToFloats(),
              ElementsAre(5376, -896, 12, 3));
}

}  // namespace
}  // namespace npukit
