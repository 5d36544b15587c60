#include "sdk/quant/error_feedback.h"

#include <cmath>
#include <random>
#include <vector>

#include "sdk/base/testing.h"
#include "sdk/quant/round_to_nearest.h"

namespace npukit {
namespace {

using testing::ElementsAre;

constexpr int64_t kManyTokens = 1 << 20;

// The integers from -8 to 7.
Grid UnitGrid(int64_t rows, int64_t columns) {
  return {.type = {FindElementFormat("uint", 4), columns},
          .scales = Tensor::FromFloats({rows, 1}, std::vector<float>(rows, 1))};
}

std::vector<float> Rounded(const std::vector<float>& weights, const Tensor& hessian) {
  const int64_t columns = hessian.dim(0) * hessian.dim(1);
  const int64_t rows = std::ssize(weights) / columns;
  const Grid grid = UnitGrid(rows, columns);
  const ErrorFeedback feedback = ErrorFeedback::Factor(hessian, kManyTokens).value();
  return Dequantize(feedback.RoundToCodes(Tensor::FromFloats({rows, columns}, weights), grid), grid)
      .ToFloats();
}

// In the first block the first input is twice the second, so 0.4 and 0.2 act as 1.0 on the second
// alone. In the second block the inputs are the other way round.
TEST(ErrorFeedbackTest, TheSmallerInputMakesUpForTheLarger) {
  const Tensor hessian = Tensor::FromFloats({2, 2, 2}, std::vector<float>{4, 2, 2, 1, 1, 2, 2, 4});
  EXPECT_THAT(Rounded({0.4, 0.2, 0.2, 0.4}, hessian), ElementsAre(0, 1, 1, 0));
}

TEST(ErrorFeedbackTest, UnrelatedOrDeadInputsGiveTheNearestCodes) {
  for (const float variance : {0.f, 3.f}) {
    const Tensor hessian = Tensor::FromFloats({1, 2, 2}, std::vector<float>{variance, 0, 0, 0});
    EXPECT_THAT(Rounded({0.4, 2.6, -9, 0.4}, hessian), ElementsAre(0, 3, -8, 0));
  }
}

// Inputs with H[i,j] = r^|i-j| leave each column, given its neighbour, 1 - r^2 of its variance,
// which is 0.19 here, and the damping adds less than 0.06. The sizes pass a panel and a set of
// lanes.
TEST(ErrorFeedbackTest, TheErrorOfTheProductFallsToTheConditionalVariance) {
  constexpr int64_t kRows = 200;
  constexpr int64_t kColumns = 50;
  std::vector<float> hessian(kColumns * kColumns);
  for (int64_t i = 0; i < std::ssize(hessian); ++i)
    hessian[i] = static_cast<float>(std::pow(0.9, std::abs(i / kColumns - i % kColumns)));
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-4, 4);
  std::vector<float> weights(kRows * kColumns);
  for (float& weight : weights) weight = uniform(random);

  const std::vector<float> rounded =
      Rounded(weights, Tensor::FromFloats({1, kColumns, kColumns}, hessian));
  double loss = 0;
  for (int64_t a = 0; a < std::ssize(weights); ++a) {
    for (int64_t j = 0; j < kColumns; ++j) {
      const int64_t b = a / kColumns * kColumns + j;
      loss += (rounded[a] - weights[a]) * hessian[a % kColumns * kColumns + j] *
              (rounded[b] - weights[b]);
    }
  }
  // Rounding to nearest would give 1/12 for each weight.
  EXPECT_LT(loss, (1 + (kColumns - 1) * 0.25) * kRows / 12);
}

TEST(ErrorFeedbackTest, RefusesAHessianThatOverflowed) {
  EXPECT_ERROR(
      ErrorFeedback::Factor(Tensor::FromFloats({1, 1, 1}, std::vector<float>{INFINITY}), 1),
      "not finite");
}

}  // namespace
}  // namespace npukit
