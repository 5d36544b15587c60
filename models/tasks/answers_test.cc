#include "models/tasks/answers.h"

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "sdk/base/testing.h"

namespace npukit::tasks {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::Pair;

// A text of `count` tokens, of which token i begins at byte 2 * i.
std::string Tokens(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += "a ";
  return text;
}

// The first token of the context that each window holds, and how many it holds. BERT's frame is
// [CLS] question [SEP] context [SEP].
absl::StatusOr<std::vector<std::pair<int, int>>> Split(int question, int context, int max_length) {
  NPUKIT_ASSIGN_OR_RETURN(const Tokenizer bert, Tokenizer::Load("models/text/testdata/bert"));
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<Window> windows,
                          SplitIntoWindows(bert, Tokens(question), Tokens(context), max_length));
  std::vector<std::pair<int, int>> ranges;
  ranges.reserve(windows.size());
  for (const Window& window : windows)
    ranges.emplace_back(window[question + 2].begin / 2, window.size() - question - 3);
  return ranges;
}

TEST(AnswersTest, WindowsHaveAtMost384TokensAndOverlapBy128) {
  EXPECT_THAT(Split(1, 380, 512).value(), ElementsAre(Pair(0, 380)));
  EXPECT_THAT(Split(1, 700, 512).value(),
              ElementsAre(Pair(0, 380), Pair(252, 380), Pair(504, 196)));
}

TEST(AnswersTest, ShortWindowsOverlapByHalfTheirLength) {
  EXPECT_THAT(Split(1, 20, 16).value(), ElementsAre(Pair(0, 12), Pair(4, 12), Pair(8, 12)));
}

// There is room for 5 tokens, so an overlap of 8 would never advance.
TEST(AnswersTest, ALongQuestionShrinksTheOverlapToHalfTheRoom) {
  EXPECT_THAT(Split(8, 10, 16).value(), ElementsAre(Pair(0, 5), Pair(3, 5), Pair(6, 4)));
}

TEST(AnswersTest, RefusesWhatCannotBeAnswered) {
  EXPECT_ERROR(Split(13, 10, 16), "the question is too long");
  EXPECT_ERROR(Split(0, 10, 16), "the question is empty");
  EXPECT_ERROR(Split(1, 0, 16), "the context is empty");
}

// Logits whose softmax is these probabilities.
TensorMap Outputs(std::vector<float> starts, std::vector<float> ends) {
  for (float& value : starts) value = std::log(value);
  for (float& value : ends) value = std::log(value);
  return {{"start_logits", Tensor::FromFloats({std::ssize(starts)}, starts)},
          {"end_logits", Tensor::FromFloats({std::ssize(ends)}, ends)}};
}

PlacedToken InContext(int32_t word, size_t begin, size_t end) {
  return {.text = 1, .word = word, .begin = begin, .end = end};
}

auto IsAnswer(const std::string& text, size_t begin, double score) {
  return FieldsAre(text, begin, begin + text.size(), testing::DoubleNear(score, 1e-6), "");
}

// The tokens are [CLS], the question, "high", "ti" and "##de". The question's large logits must be
// ignored, and [CLS] keeps its share.
TEST(AnswersTest, SpansThatWidenToTheSameWordsAddUp) {
  const Window window = {
      {}, {.text = 0}, InContext(0, 0, 4), InContext(1, 5, 7), InContext(1, 7, 9)};
  const TensorMap outputs = Outputs({0.1, 50, 0.2, 0.4, 0.3}, {0.2, 50, 0.1, 0.3, 0.4});
  EXPECT_THAT(
      FindAnswers("high tide", {&window, 1}, {&outputs, 1}, 5),
      ElementsAre(IsAnswer("tide", 5, 0.4 * 0.3 + 0.4 * 0.4 + 0.3 * 0.4),
                  IsAnswer("high tide", 0, 0.2 * 0.3 + 0.2 * 0.4), IsAnswer("high", 0, 0.2 * 0.1)));
}

TEST(AnswersTest, TheSameTextInTwoWindowsIsOneAnswerWhateverItsCase) {
  const std::vector<Window> windows = {
      {{}, InContext(0, 0, 4)}, {{}, InContext(1, 5, 7)}, {{}, InContext(2, 8, 12)}};
  const std::vector<TensorMap> outputs = {Outputs({0.5, 0.5}, {0.5, 0.5}),
                                          Outputs({0.4, 0.6}, {0.4, 0.6}),
                                          Outputs({0.6, 0.4}, {0.5, 0.5})};
  EXPECT_THAT(FindAnswers("Tide or tide", windows, outputs, 1),
              ElementsAre(IsAnswer("Tide", 0, 0.5 * 0.5 + 0.4 * 0.5)));
}

TEST(AnswersTest, AnAnswerHasAtMost15Tokens) {
  Window window;
  for (int32_t i = 0; i < 16; ++i) window.push_back(InContext(i, 2 * i, 2 * i + 1));
  std::vector<float> starts(16, 0);
  std::vector<float> ends(16, 0);
  starts[0] = 1;
  ends[14] = 0.1;
  ends[15] = 0.9;
  const TensorMap outputs = Outputs(starts, ends);
  EXPECT_THAT(FindAnswers(Tokens(16), {&window, 1}, {&outputs, 1}, 1),
              ElementsAre(IsAnswer(Tokens(14) + "a", 0, 0.1)));
}

}  // namespace
}  // namespace npukit::tasks
