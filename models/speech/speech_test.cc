// The goldens come from tools/goldens/whisper_rules.py.
#include <cmath>
#include <vector>

#include "models/speech/alignment.h"
#include "models/speech/languages.h"
#include "models/speech/subtitles.h"
#include "models/speech/timestamps.h"
#include "sdk/base/json.h"
#include "sdk/base/testing.h"

namespace npukit::speech {
namespace {

constexpr int64_t kEos = 4;
constexpr int32_t kFirstTimestamp = 7;
constexpr int64_t kWindowFrames = 13;

std::vector<Json> Goldens(std::string_view group) {
  const Json file = Json::Load("models/speech/testdata/goldens.json").value();
  EXPECT_GT(file[group].size(), 0);
  return file[group].items();
}

template <typename T>
std::vector<T> Numbers(const Json& list) {
  std::vector<T> numbers;
  for (const Json& item : list.items()) numbers.push_back(static_cast<T>(item.as_double()));
  return numbers;
}

TEST(TimestampRulesTest, AllowWhatTransformersAllows) {
  for (const Json& golden : Goldens("rules")) {
    TimestampRules rules{.eos = kEos, .first_timestamp = kFirstTimestamp};
    if (!golden["max_initial"].is_null()) rules.max_initial = golden["max_initial"].as_int();
    std::vector<float> scores = Numbers<float>(golden["scores"]);
    rules.Apply(Numbers<int32_t>(golden["history"]), scores);
    std::vector<size_t> allowed;
    for (size_t id = 0; id < scores.size(); ++id) {
      if (std::isfinite(scores[id])) allowed.push_back(id);
    }
    EXPECT_EQ(allowed, Numbers<size_t>(golden["allowed"])) << golden.Dump();
  }
}

TEST(WindowSplitTest, MatchesTransformers) {
  for (const Json& golden : Goldens("splits")) {
    SCOPED_TRACE(golden.Dump());
    const WindowSplit split =
        SplitWindow(Numbers<int32_t>(golden["tokens"]), kFirstTimestamp, kWindowFrames);
    // Where transformers would stay on one window for ever, this goes on to the next.
    const int64_t advance = golden["advance"].as_int();
    EXPECT_EQ(split.advance, advance > 0 ? advance : kWindowFrames);
    ASSERT_EQ(split.segments.size(), golden["segments"].size());
    for (size_t i = 0; i < split.segments.size(); ++i) {
      const auto& [start, end, first, count] = split.segments[i];
      EXPECT_THAT(Numbers<double>(golden["segments"].at(i)),
                  testing::ElementsAre(start / 50.0, end / 50.0, first, first + count));
    }
  }
}

TEST(WindowSplitTest, CountFinalTokensAreNeverDropped) {
  for (const Json& golden : Goldens("splits")) {
    const std::vector<int32_t> tokens = Numbers<int32_t>(golden["tokens"]);
    const int64_t kept = golden["segments"].items().back().at(3).as_int();
    for (size_t seen = 0; seen <= tokens.size(); ++seen) {
      EXPECT_LE(CountFinalTokens(std::span(tokens).first(seen), kFirstTimestamp), kept);
    }
  }
  EXPECT_EQ(CountFinalTokens(std::vector{7, 1, 1}, kFirstTimestamp), 3);
  EXPECT_EQ(CountFinalTokens(std::vector{7, 1, 9, 9, 1, 1}, kFirstTimestamp), 4);
}

TEST(AlignmentTest, MatchesTransformers) {
  for (const Json& golden : Goldens("alignments")) {
    const Tensor attention =
        Tensor::FromFloats(Numbers<int64_t>(golden["shape"]), Numbers<float>(golden["attention"]));
    EXPECT_EQ(AlignTokens(attention, golden["width"].as_int()),
              Numbers<int64_t>(golden["positions"]))
        << golden["shape"].Dump();
  }
}

TEST(AlignmentTest, PositionsThatNoTokenAttendsToDoNotSpoilThePath) {
  const std::vector<float> attention = {0, 1, 0, 0, 0, 0, 1, 0};
  EXPECT_THAT(AlignTokens(Tensor::FromFloats({2, 1, 4}, attention), 1), testing::ElementsAre(0, 2));
}

TEST(LanguagesTest, KnowsEveryNameThatTransformersKnows) {
  const Json codes = Goldens("languages")[0];
  for (const std::string& name : codes.keys()) {
    const std::string& code = codes[name].as_string();
    EXPECT_EQ(LanguageCode(name), code);
    EXPECT_EQ(LanguageCode(code), code);
    EXPECT_EQ(LanguageCode("<|" + code + "|>"), code);
  }
  EXPECT_EQ(LanguageCode("Haitian Creole"), "ht");
}

TEST(SubtitlesTest, CuesAreNumberedOrderedAndWithinTheAudio) {
  EXPECT_EQ(FormatSrt({.segments = {{0, 1.5, " One"},
                                    {1.5, 2, " \n"},
                                    {1.4, 1.4, " Two\r\n\n3"},
                                    {3599.9996, 3730, " Größe"}},
                       .audio_seconds = 3725.25}),
            "1\n00:00:00,000 --> 00:00:01,500\nOne\n\n"
            "2\n00:00:01,500 --> 00:00:01,501\nTwo 3\n\n"
            "3\n01:00:00,000 --> 01:02:05,250\nGröße\n\n");
}

TEST(SubtitlesTest, TextIsNotMarkup) {
  EXPECT_EQ(FormatSrt({.segments = {{0, 1, "<i>a --> b {\\an8}"}}, .audio_seconds = 1}),
            "1\n00:00:00,000 --> 00:00:01,000\n<\u2060i>a --\u2060> b {\u2060\\\u2060an8}\n\n");
}

}  // namespace
}  // namespace npukit::speech
