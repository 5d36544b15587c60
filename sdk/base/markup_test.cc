#include "sdk/base/markup.h"

#include "gtest/gtest.h"

namespace npukit {
namespace {

TEST(MarkupTest, AnyBytesBecomeText) {
  EXPECT_EQ(EscapeMarkup("<a b=\"&\">\x01\xFF\né"), "&lt;a b=&quot;&amp;&quot;&gt; \uFFFD\né");
  EXPECT_EQ(EscapeMarkup("a\xEF\xBF\xBE\xEF\xBF\xBF😀"), "a\uFFFD\uFFFD😀");
}

}  // namespace
}  // namespace npukit
