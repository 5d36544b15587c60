#include "sdk/tensor/layout.h"

#include <array>
#include <numeric>
#include <vector>

#include "gmock/gmock.h"

namespace npukit {
namespace {

using ::testing::ElementsAre;

Tensor Counting(const Shape& shape) {
  std::vector<float> values(NumElements(shape));
  std::iota(values.begin(), values.end(), 0);
  return Tensor::FromFloats(shape, values);
}

TEST(LayoutTest, TransposeMovesEveryElementOfEveryWidth) {
  for (const DType dtype : {DType::kU8, DType::kF16, DType::kF32, DType::kF64}) {
    const std::vector<float> moved =
        Transpose(Counting({2, 3, 19}).As(dtype), Shape{1, 2, 0}).ToFloats();
    for (int i = 0; i < 2 * 3 * 19; ++i) ASSERT_EQ(moved[i], i % 2 * 57 + i / 2);
  }
}

TEST(LayoutTest, CutsAndJoinsAlongAnInnerAxis) {
  const Tensor x = Counting({2, 3});
  const Tensor last = Slice(x, 1, 2, 1);
  EXPECT_THAT(Concat(std::array{last, x}, 1).ToFloats(), ElementsAre(2, 0, 1, 2, 5, 3, 4, 5));
  EXPECT_THAT(Pad(last, 1, 1, 2).ToFloats(), ElementsAre(0, 2, 0, 0, 0, 5, 0, 0));
  EXPECT_THAT(Stack(std::array{last, last, last}).shape(), ElementsAre(3, 2, 1));
}

}  // namespace
}  // namespace npukit
