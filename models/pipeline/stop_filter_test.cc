#include "models/pipeline/stop_filter.h"

#include "gtest/gtest.h"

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

}  // namespace
}  // namespace npukit
