#include "models/pipeline/detokenizer.h"

#include "sdk/base/testing.h"

namespace npukit {
namespace {

TEST(StopFilterTest, HoldsBackOnlyWhatMayBeginAStop) {
  StopFilter filter({"END", "é!", ""});
  EXPECT_EQ(filter.Push("the E"), "the ");
  EXPECT_EQ(filter.Push("Nd café"), "ENd caf");
  EXPECT_EQ(filter.Flush(), "é");
  EXPECT_FALSE(filter.stopped());
}

TEST(StopFilterTest, CutsBeforeTheEarliestStopAcrossPieces) {
  StopFilter filter({"late", "END"});
  EXPECT_EQ(filter.Push("a E"), "a ");
  EXPECT_EQ(filter.Push("END late"), "E");
  EXPECT_TRUE(filter.stopped());
  EXPECT_EQ(filter.Push("more") + filter.Flush(), "");
}

TEST(DetokenizerTest, StreamsWholeCharactersUpToTheStopString) {
  ASSERT_OK_AND_ASSIGN(const Tokenizer tokenizer, Tokenizer::Load("models/text/testdata/tiny"));
  ASSERT_OK_AND_ASSIGN(const std::vector<int32_t> ids,
                       tokenizer.Encode("潮 is tide. END and more", {.add_special_tokens = false}));
  std::vector<std::string> pieces;
  Detokenizer detokenizer(TextStream(tokenizer), {"END"},
                          [&](std::string_view text) { pieces.emplace_back(text); });
  size_t pushed = 0;
  while (pushed < ids.size() && detokenizer.Push(ids[pushed])) ++pushed;
  EXPECT_LT(pushed + 1, ids.size());
  EXPECT_EQ(detokenizer.Finish(), "潮 is tide. ");
  EXPECT_EQ(pieces.at(0), "潮");
}

TEST(DetokenizerTest, FinishReleasesTheStartOfAStopStringThatNeverCame) {
  ASSERT_OK_AND_ASSIGN(const Tokenizer tokenizer, Tokenizer::Load("models/text/testdata/tiny"));
  ASSERT_OK_AND_ASSIGN(const std::vector<int32_t> ids,
                       tokenizer.Encode("the EN", {.add_special_tokens = false}));
  std::string streamed;
  Detokenizer detokenizer(TextStream(tokenizer), {"END"},
                          [&](std::string_view text) { streamed += text; });
  for (const int32_t id : ids) EXPECT_TRUE(detokenizer.Push(id));
  EXPECT_EQ(streamed, "the ");
  EXPECT_EQ(detokenizer.Finish(), "the EN");
  EXPECT_EQ(streamed, "the EN");
}

}  // namespace
}  // namespace npukit
