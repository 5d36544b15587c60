#include "sdk/tensor/dtype.h"

#include <array>
#include <cmath>

#include "gtest/gtest.h"

namespace npukit {
namespace {

// The compiler's own half type is the oracle.
TEST(DTypeTest, HalfMatchesTheCompilerAtEveryValueAndMidpoint) {
  for (uint16_t bits = 0; bits < 0x7C00; ++bits) {
    const float value = std::bit_cast<_Float16>(bits);
    ASSERT_EQ(F16ToFloat(bits), value);
    const float next = bits == 0x7BFF ? 65536.0F : F16ToFloat(bits + 1);
    const float middle = (value + next) / 2;
    for (const float probe :
         {value, -middle, std::nextafter(middle, 0.0F), std::nextafter(middle, next)}) {
      ASSERT_EQ(FloatToF16(probe), std::bit_cast<uint16_t>(static_cast<_Float16>(probe))) << probe;
    }
  }
  EXPECT_TRUE(std::isnan(F16ToFloat(FloatToF16(NAN))));
}

TEST(DTypeTest, BF16RoundsTiesToEven) {
  EXPECT_EQ(BF16ToFloat(FloatToBF16(1 + 0x1p-8F)), 1);
  EXPECT_EQ(BF16ToFloat(FloatToBF16(1 + 0x3p-8F)), 1 + 0x1p-6F);
  EXPECT_TRUE(std::isnan(BF16ToFloat(FloatToBF16(std::bit_cast<float>(0x7F800001)))));
}

TEST(DTypeTest, IntegersSaturate) {
  const std::array<int64_t, 3> wide = {int64_t{1} << 32, -(int64_t{1} << 40), 5};
  std::array<int32_t, 3> narrow;
  ConvertElements(DType::kI64, wide.data(), DType::kI32, narrow.data(), 3);
  EXPECT_EQ(narrow, (std::array<int32_t, 3>{INT32_MAX, INT32_MIN, 5}));
}

}  // namespace
}  // namespace npukit
