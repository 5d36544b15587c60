#include "sdk/quant/scale_search.h"

#include <cmath>
#include <random>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "sdk/quant/round_to_nearest.h"

namespace npukit {
namespace {

const QuantizedType kInt4{FindElementFormat("uint", 4), 16, 1, DType::kF32, true};

std::vector<float> Rounded(const Tensor& matrix, const Grid& grid) {
  return Dequantize(RoundToCodes(matrix, grid), grid).ToFloats();
}

// For each block of 16.
std::vector<double> SquaredErrors(const Tensor& matrix, const Grid& grid) {
  const std::vector<float> rounded = Rounded(matrix, grid);
  std::vector<double> errors(rounded.size() / 16);
  for (size_t i = 0; i < rounded.size(); ++i)
    errors[i / 16] += std::pow(rounded[i] - matrix.values<float>()[i], 2);
  return errors;
}

Tensor Normal(int64_t rows, int64_t columns) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<float> values(rows * columns);
  for (float& value : values) value = normal(random);
  return Tensor::FromFloats({rows, columns}, values);
}

TEST(ScaleSearchTest, NoBlockIsWorseThanByAbsmaxAndSomeAreBetter) {
  const Tensor matrix = Normal(32, 64);
  const ElementFormat* e2m1 = FindElementFormat("e2m1", 4);
  for (const QuantizedType& type :
       {kInt4, QuantizedType{kInt4.element, 16}, QuantizedType{e2m1, 16, 1, DType::kF8E8M0},
        QuantizedType{e2m1, 16, 1, DType::kF8E4M3}}) {
    const std::vector<double> plain = SquaredErrors(matrix, AbsmaxGrid(matrix, type));
    const std::vector<double> searched = SquaredErrors(matrix, SearchGrid(matrix, type));
    int better = 0;
    for (size_t i = 0; i < plain.size(); ++i) {
      // The search sums in fp32.
      EXPECT_LE(searched[i], plain[i] * (1 + 1e-5));
      better += searched[i] < plain[i];
    }
    EXPECT_GT(better, 0);
  }
}

// 0 to 15 fill all 16 codes, at a scale near 1.
TEST(ScaleSearchTest, WeightsOfOneSignGetEveryCode) {
  std::vector<float> values(32);
  for (int i = 0; i < 16; ++i) values[16 + i] = -(values[i] = static_cast<float>(i));
  const Grid grid = SearchGrid(Tensor::FromFloats({2, 16}, values), kInt4);
  EXPECT_THAT(grid.zero_points.ToInts(), testing::ElementsAre(0, 15));
  EXPECT_THAT(grid.scales.ToFloats(), testing::Each(testing::FloatNear(1, 0.0125)));
}

TEST(ScaleSearchTest, AnImportantColumnIsRoundedMoreClosely) {
  const Tensor matrix = Normal(64, 16);
  std::vector<float> importance(16, 1e-4);
  importance[3] = 1;
  const auto error_of_column = [&](const Grid& grid) {
    const std::vector<float> rounded = Rounded(matrix, grid);
    double sum = 0;
    for (size_t i = 3; i < rounded.size(); i += 16)
      sum += std::pow(rounded[i] - matrix.values<float>()[i], 2);
    return sum;
  };
  EXPECT_LT(error_of_column(SearchGrid(matrix, kInt4, importance)),
            error_of_column(SearchGrid(matrix, kInt4)));
}

TEST(ScaleSearchTest, ZerosStayZeroAndANanSpreads) {
  std::vector<float> values(32);
  values[20] = NAN;
  const Tensor matrix = Tensor::FromFloats({1, 32}, values);
  const std::vector<float> rounded = Rounded(matrix, SearchGrid(matrix, kInt4));
  EXPECT_EQ(rounded[0], 0);
  EXPECT_TRUE(std::isnan(rounded[20]));
}

}  // namespace
}  // namespace npukit
