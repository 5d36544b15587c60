#include "models/tasks/labels.h"

#include <cmath>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace npukit::tasks {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::FieldsAre;

auto Near(double score) { return DoubleNear(score, 1e-6); }

// The softmax of log(1), log(5) and log(2) is 1/8, 5/8 and 2/8. The sigmoid of log(x) is x/(1+x).
std::vector<Label> Classified(const Json& config, Medium medium) {
  const std::vector<float> logits = {0, std::log(5.0F), std::log(2.0F)};
  return *Classify(Tensor::FromFloats({3}, logits), config, medium, std::nullopt).labels;
}

auto HasScores(double best, double second, double third) {
  return ElementsAre(FieldsAre(1, "LABEL_1", Near(best)), FieldsAre(2, "LABEL_2", Near(second)),
                     FieldsAre(0, "LABEL_0", Near(third)));
}

TEST(LabelsTest, SoftmaxTakesLogitsWhoseExponentialsOverflow) {
  EXPECT_THAT(Softmax(std::vector<float>{5000, 5000, -INFINITY}), ElementsAre(0.5, 0.5, 0));
}

TEST(LabelsTest, TheBestComeFirstAndTiesGoToTheLowerId) {
  const std::vector<double> scores = {0.25, 0.125, 0.375, 0.25};
  EXPECT_THAT(BestLabels(scores, 2), ElementsAre(FieldsAre(2, "", 0.375), FieldsAre(0, "", 0.25)));
  EXPECT_EQ(BestLabels(scores, 0).size(), 4);
  EXPECT_EQ(BestLabels(scores, 9).size(), 4);
}

TEST(LabelsTest, NamesComeFromTheConfig) {
  const Json config = Json::Parse(R"({"id2label": {"0": "cat", "1": 7}})").value();
  EXPECT_EQ(LabelName(config, 0), "cat");
  EXPECT_EQ(LabelName(config, 1), "7");
  EXPECT_EQ(LabelName(config, 2), "LABEL_2");
}

TEST(LabelsTest, TheProblemTypeChoosesTheScoresAsInEachPipeline) {
  const auto softmax = HasScores(5.0 / 8, 2.0 / 8, 1.0 / 8);
  const auto sigmoids = HasScores(5.0 / 6, 2.0 / 3, 1.0 / 2);
  EXPECT_THAT(Classified(Json(), Medium::kText), softmax);

  const Json multi_label = Json::Object({{"problem_type", "multi_label_classification"}});
  EXPECT_THAT(Classified(multi_label, Medium::kText), sigmoids);
  EXPECT_THAT(Classified(multi_label, Medium::kImage), sigmoids);
  EXPECT_THAT(Classified(multi_label, Medium::kAudio), softmax);

  const Json regression = Json::Object({{"problem_type", "regression"}});
  EXPECT_THAT(Classified(regression, Medium::kText), HasScores(std::log(5), std::log(2), 0));
  EXPECT_THAT(Classified(regression, Medium::kImage), softmax);
}

TEST(LabelsTest, ASingleLogitGetsASigmoid) {
  const Tensor logit = Tensor::FromFloats({1}, std::vector<float>{std::log(3.0F)});
  EXPECT_THAT(*Classify(logit, Json(), Medium::kText, std::nullopt).labels,
              ElementsAre(FieldsAre(0, "LABEL_0", Near(0.75))));
}

TEST(LabelsTest, FiveAreGivenByDefaultAndTheTextIsTheBest) {
  const Tensor logits = Tensor::FromFloats({7}, std::vector<float>{0, 1, 2, 9, 4, 5, 6});
  const Prediction prediction = Classify(logits, Json(), Medium::kImage, std::nullopt);
  EXPECT_EQ(prediction.labels->size(), 5);
  EXPECT_EQ(prediction.text, "LABEL_3");
}

}  // namespace
}  // namespace npukit::tasks
