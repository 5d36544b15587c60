#include "models/tasks/entities.h"

#include <cmath>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace npukit::tasks {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

enum Tag { kOutside, kBeginPerson, kInsidePerson, kInsidePlace, kTags };

struct Tagged {
  // A leading space starts a new word.
  std::string spelling;
  Tag tag;

  // The other tags share the rest equally.
  float probability = 0.7;
};

// The tokens stand between two special ones, which are both tagged as a person.
std::vector<Excerpt> Find(const std::vector<Tagged>& pieces) {
  std::string text;
  std::vector<PlacedToken> tokens(1);
  std::vector<float> logits = {0, 9, 0, 0};
  int32_t word = 0;
  for (const auto& [spelling, tag, probability] : pieces) {
    const bool starts_word = spelling.starts_with(' ');
    if (starts_word) ++word;
    const size_t begin = text.size() + (starts_word ? 1 : 0);
    text += spelling;
    tokens.push_back({.text = 0, .word = word, .begin = begin, .end = text.size()});
    for (int each = 0; each < kTags; ++each)
      logits.push_back(std::log(each == tag ? probability : (1 - probability) / (kTags - 1)));
  }
  tokens.emplace_back();
  logits.insert(logits.end(), {0, 0, 9, 0});
  const Json config =
      Json::Parse(R"({"id2label": {"0": "O", "1": "B-PER", "2": "I-PER", "3": "I-LOC"}})").value();
  return FindEntities(text, tokens, Tensor::FromFloats({std::ssize(tokens), kTags}, logits),
                      config);
}

auto IsEntity(const std::string& text, size_t begin, double score, const std::string& kind) {
  return FieldsAre(text, begin, begin + text.size(), testing::DoubleNear(score, 1e-6), kind);
}

TEST(EntitiesTest, AWordHasTheTagAndTheScoreOfItsFirstToken) {
  EXPECT_THAT(
      Find({{"Love", kBeginPerson, 0.6}, {"lace", kInsidePlace, 0.9}, {" wrote", kOutside}}),
      ElementsAre(IsEntity("Lovelace", 0, 0.6, "PER")));
}

TEST(EntitiesTest, AnEntityScoresTheMeanOfItsWords) {
  EXPECT_THAT(Find({{"by", kOutside},
                    {" Ada", kBeginPerson, 0.9},
                    {" King", kInsidePerson, 0.5},
                    {" Love", kInsidePerson, 0.4},
                    {"lace", kInsidePerson, 0.99}}),
              ElementsAre(IsEntity("Ada King Lovelace", 3, (0.9 + 0.5 + 0.4) / 3, "PER")));
}

TEST(EntitiesTest, ABeginTagOrAnotherKindOrAGapStartsANewEntity) {
  EXPECT_THAT(Find({{"Ada", kBeginPerson},
                    {" Bo", kBeginPerson},
                    {" Köln", kInsidePlace},
                    {" or", kOutside},
                    {" Rom", kInsidePlace}}),
              ElementsAre(IsEntity("Ada", 0, 0.7, "PER"), IsEntity("Bo", 4, 0.7, "PER"),
                          IsEntity("Köln", 7, 0.7, "LOC"), IsEntity("Rom", 16, 0.7, "LOC")));
}

TEST(EntitiesTest, SpecialTokensAreNeverEntities) {
  EXPECT_THAT(Find({{"so", kOutside}}), ElementsAre());
  EXPECT_THAT(Find({}), ElementsAre());
}

}  // namespace
}  // namespace npukit::tasks
