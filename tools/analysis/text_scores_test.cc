#include "tools/analysis/text_scores.h"

#include <cmath>
#include <vector>

#include "sdk/base/testing.h"

namespace npukit {

namespace {

// Logits, up to a constant, of these probabilities for two tokens.
Tensor LogitsOf(std::vector<float> probabilities) {
  for (float& value : probabilities) value = std::log(value) + 7;
  return Tensor::FromFloats({std::ssize(probabilities) / 2, 2}, probabilities);
}

TEST(TextScoresTest, EachRowPredictsTheNextToken) {
  const Tensor model = LogitsOf({0.25, 0.75, 0.125, 0.875, 0.5, 0.5});
  const Tensor baseline = LogitsOf({0.25, 0.75, 0.75, 0.25, 0.9, 0.1});
  TextScores scores;
  ASSERT_OK(scores.Add(std::vector{0, 1, 0}, 0, model, &baseline));
  EXPECT_EQ(scores.tokens(), 2);
  EXPECT_NEAR(scores.perplexity(), 1 / std::sqrt(0.75 * 0.125), 1e-5);
  EXPECT_NEAR(scores.baseline_perplexity(), 1 / 0.75, 1e-5);
  const double second = 0.75 * std::log(0.75 / 0.125) + 0.25 * std::log(0.25 / 0.875);
  EXPECT_NEAR(scores.max_kl_divergence(), second, 1e-5);
  EXPECT_NEAR(scores.kl_divergence(), second / 2, 1e-5);
  EXPECT_EQ(scores.top1_agreement(), 0.5);
}

TEST(TextScoresTest, TheOpeningIsNotScored) {
  TextScores scores;
  ASSERT_OK(
      scores.Add(std::vector{0, 1, 0}, 2, LogitsOf({0.25, 0.75, 0.125, 0.875, 0.5, 0.5}), nullptr));
  EXPECT_NEAR(scores.perplexity(), 8, 1e-4);
}

TEST(TextScoresTest, ANanIsAnError) {
  EXPECT_ERROR(TextScores().Add(std::vector{0, 0}, 0, LogitsOf({0.5, NAN, 0.5, 0.5}), nullptr),
               "not finite");
}

}  // namespace

}  // namespace npukit
