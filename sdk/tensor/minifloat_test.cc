// Expected values are the tables of the OFP8 and MX specifications. The conformance cases of `cast`
// also hold the 8-bit formats to libtorch's.
#include "sdk/tensor/minifloat.h"

#include <cmath>
#include <span>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace npukit {
namespace {

using enum Minifloat::Specials;

TEST(MinifloatTest, HasThePublishedExtremes) {
  const Minifloat e4m3(4, 3, kNanOnly);
  EXPECT_EQ(e4m3.largest(), 448);
  EXPECT_EQ(e4m3.values()[1], 0x1p-9);
  EXPECT_TRUE(std::isnan(e4m3.values()[0xFF]));
  const Minifloat e5m2(5, 2, kIeee);
  EXPECT_EQ(e5m2.largest(), 57344);
  EXPECT_EQ(e5m2.values()[1], 0x1p-16);
  EXPECT_EQ(e5m2.values()[0xFC], -INFINITY);
  EXPECT_TRUE(std::isnan(e5m2.values()[0x7D]));
  const Minifloat e8m0(8, 0, kNanOnly);
  EXPECT_EQ(e8m0.values()[0], 0x1p-127);
  EXPECT_EQ(e8m0.values()[127], 1);
  EXPECT_EQ(e8m0.largest(), 0x1p127);
  EXPECT_TRUE(std::isnan(e8m0.values()[255]));
}

TEST(MinifloatTest, FourBitsHoldEightMagnitudes) {
  const Minifloat e2m1(2, 1, kNone);
  EXPECT_THAT(std::span(e2m1.values()).first(10),
              testing::ElementsAre(0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5));
}

TEST(MinifloatTest, RoundsTiesToEvenAndSaturates) {
  const Minifloat e2m1(2, 1, kNone);
  for (const auto& [value, nearest] : {std::pair<double, float>{0.25, 0},
                                       {0.26, 0.5},
                                       {0.75, 1},
                                       {2.5, 2},
                                       {-3.5, -4},
                                       {5, 4},
                                       {5.01, 6},
                                       {1e9, 6},
                                       {-INFINITY, -6}}) {
    EXPECT_EQ(e2m1.values()[e2m1.Encode(value)], nearest) << value;
  }
  EXPECT_EQ(Minifloat(5, 2, kIeee).Encode(INFINITY), 0x7B);
  EXPECT_EQ(Minifloat(4, 3, kNanOnly).Encode(NAN), 0x7F);
}

}  // namespace
}  // namespace npukit
