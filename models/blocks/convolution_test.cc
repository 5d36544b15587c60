#include "models/blocks/convolution.h"

#include "models/blocks/testing.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

using ConvolutionTest = BlockTest;

TEST_F(ConvolutionTest, ASignalKeepsItsRank) {
  const ValueId y = Convolve(
      net_, x_,
      {.name = "conv", .outputs = 6, .taps = {2}, .stride = {2}, .padding = {1, 0}, .groups = 2});
  EXPECT_EQ(net_.type(y).shape, Shape({2, 2, 6}));
  EXPECT_EQ(ShapeOf("conv.weight"), Shape({6, 4, 2}));
}

TEST_F(ConvolutionTest, WeightNormGivesEachTapItsStoredLength) {
  Convolve(net_, x_,
           {.name = "conv", .outputs = 8, .taps = {2}, .stride = {1}, .weight_norm = true});
  // A seeded tensor depends on its name and its distribution, here a mean of sqrt(outputs / taps).
  ASSERT_OK_AND_ASSIGN(const Weight stored,
                       checkpoint_.Get("conv.parametrizations.weight.original0",
                                       {DType::kF32, {1, 1, 2}}, {2, 0.5}));
  const std::vector<float> lengths = stored.Materialize().value().ToFloats();
  const std::vector<float> kernel = ValuesOf("conv.weight").ToFloats();
  for (size_t tap = 0; tap < 2; ++tap) {
    double squares = 0;
    for (size_t i = tap; i < kernel.size(); i += 2) squares += kernel[i] * kernel[i];
    EXPECT_NEAR(squares, lengths[tap] * lengths[tap], 1e-5);
  }
}

}  // namespace
}  // namespace npukit
