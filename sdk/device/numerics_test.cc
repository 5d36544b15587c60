#include "sdk/device/numerics.h"

#include <cmath>

#include "sdk/base/testing.h"

namespace npukit {

namespace {

Numerics Declared(std::string_view text) { return Numerics::Parse(text).value(); }

TEST(NumericsTest, TheDefaultsStoreAsIeeeDoes) {
  for (int i = -26 * 777; i < 17 * 777; ++i) {
    const float value = std::exp2(i / 777.0F);
    ASSERT_EQ(Numerics().Stored(value, DType::kF16), F16ToFloat(FloatToF16(value))) << value;
    ASSERT_EQ(Numerics().Stored(-value, DType::kBF16), BF16ToFloat(FloatToBF16(-value))) << value;
  }
}

TEST(NumericsTest, StoresAsDeclared) {
  EXPECT_EQ(Declared("f16_bits=9").Stored(1025, DType::kF16), 1024);
  EXPECT_EQ(Declared("f16_bits=9").Stored(1027, DType::kF16), 1028);
  EXPECT_EQ(Declared("rounding=toward_zero").Stored(-259.9, DType::kBF16), -258);
  EXPECT_EQ(Declared("rounding=toward_zero").Stored(1e6, DType::kF16), 65504);
  EXPECT_EQ(Declared("subnormals=flush").Stored(0x1p-15, DType::kF16), 0);
  EXPECT_TRUE(std::isnan(Declared("f32_bits=10").Stored(NAN, DType::kF32)));
}

TEST(NumericsTest, ReadsItsOwnText) {
  EXPECT_EQ(Numerics().ToText(), "");
  EXPECT_EQ(Declared(Numerics::Coarsest()).ToText(), Numerics::Coarsest());
  const Numerics some =
      Declared("  exp_range=-20:inf accumulator_rounding=nearest exp_error=1e-3 ");
  EXPECT_EQ(some.Function("exp"), (FunctionAccuracy{1e-3, -20, INFINITY}));
  EXPECT_EQ(Declared(some.ToText()), some);
}

TEST(NumericsTest, RefusesWhatWouldBlindTheSuite) {
  EXPECT_ERROR(Numerics::Parse("operand_bits=3"), "\"operand_bits=3\": it must be from 4 to 23");
  EXPECT_ERROR(Numerics::Parse("exp_error=0.5"), "at most 0.03125");
  EXPECT_ERROR(Numerics::Parse("exp_error=nan"), "above 0");
  EXPECT_ERROR(Numerics::Parse("silu_range=0:1"), "hold at least -3:3");
  EXPECT_ERROR(Numerics::Parse("rounding=up"), "nearest or toward_zero");
  EXPECT_ERROR(Numerics::Parse("mantissa=7"), "no such key");
  EXPECT_ERROR(Numerics::Parse("nan=none nan=ieee"), "twice");
}

TEST(NumericsTest, TheGradeIsRelativeToThePrecision) {
  EXPECT_EQ(Declared("accumulator_rounding=nearest").Grade(DType::kF32), "exact");
  EXPECT_EQ(Declared("operand_bits=7").Grade(DType::kBF16), "reduced");
  EXPECT_EQ(Declared("operand_bits=7").Grade(DType::kF16), "coarse");
  EXPECT_EQ(Declared("accumulator_bits=13").Grade(DType::kBF16), "coarse");
  EXPECT_EQ(Declared("exp_error=0.001").Grade(DType::kBF16), "reduced");
  EXPECT_EQ(Declared("exp_error=0.001").Grade(DType::kF32), "coarse");
}

}  // namespace

}  // namespace npukit
