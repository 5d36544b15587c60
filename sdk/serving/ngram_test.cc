#include "sdk/serving/ngram.h"

#include "gmock/gmock.h"

namespace npukit::serving {

namespace {

using Ids = std::vector<int32_t>;

TEST(NgramTest, TheLongestMatchWinsAndThenTheLatest) {
  EXPECT_EQ(ProposeByNgram(Ids{1, 2, 3, 7, 8, 2, 3, 9, 1, 2, 3}, 2), (Ids{7, 8}));
  EXPECT_EQ(ProposeByNgram(Ids{2, 3, 7, 2, 3, 9, 1, 2, 3}, 9), (Ids{9, 1, 2, 3}));
}

TEST(NgramTest, OneTokenIsNoMatchAndAnEmbeddingIsNoProposal) {
  EXPECT_EQ(ProposeByNgram(Ids{3, 7, 3}, 2), Ids());
  EXPECT_EQ(ProposeByNgram(Ids{1, 2, 5, -1, 1, 2}, 3), Ids{5});
}

}  // namespace

}  // namespace npukit::serving
