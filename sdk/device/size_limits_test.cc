#include "sdk/device/size_limits.h"

#include "sdk/base/testing.h"
#include "sdk/ir/text.h"

namespace npukit {

namespace {

TEST(SizeLimitsTest, MeasuresAGraph) {
  ASSERT_OK_AND_ASSIGN(const Graph graph, ParseGraph(R"(graph "g" {
      %q = input() "q" : f32[2,1,6,80]  %k = state() "k" : f32[300,2,16,80]
      %s = input() "s" : i32[2,1,2]  %t = input() "t" : i32[2,9]
      %y = paged_attention(%q, %k, %k, %s, _, %t) : f32[2,1,6,80]  output "y" = %y })"));
  EXPECT_EQ(SizesOf(graph), (Sizes{{"axis_length", 300},
                                   {"batch", 2},
                                   {"blocks", 300},
                                   {"head_size", 80},
                                   {"heads", 6},
                                   {"keys", 9 * 16},
                                   {"tensor_elements", 300 * 2 * 16 * 80}}));
  EXPECT_OK(Limits::Parse("head_size=80 blocks=300")->Check(SizesOf(graph)));
  EXPECT_EQ(Limits::Parse("head_size=79")->Check(SizesOf(graph)),
            Unsupported("head_size is 80, past the device's limit of 79"));
}

TEST(SizeLimitsTest, RefusesLimitsThatItCannotHoldADeviceTo) {
  EXPECT_OK(Limits::Parse(Limits::Least()));
  EXPECT_ERROR(Limits::Parse("head_dim=128"), "no limit \"head_dim\"");
  EXPECT_ERROR(Limits::Parse("head_size=8"), "from 64");
  EXPECT_ERROR(Limits::Parse("head_size"), "whole number");
  EXPECT_ERROR(Limits::Parse("batch=8 batch=9"), "twice");
}

}  // namespace

}  // namespace npukit
