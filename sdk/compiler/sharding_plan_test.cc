#include "sdk/compiler/sharding_plan.h"

#include "sdk/base/testing.h"
#include "sdk/compiler/testing.h"

namespace npukit {
namespace {

using testing::ElementsAre;

Graph Attention(int kv_heads, std::string_view more = "") {
  const int width = 2 * kv_heads;
  return ParseModule(absl::StrCat(R"(
      %x = input() "x" : f32[1,3,8]
      %wq = weight() "wq" : f32[8,8]
      %wk = weight() "wk" : f32[)",
                                  width, R"(,8]
      %q = linear(%x, %wq) : f32[1,3,8]
      %k = linear(%x, %wk) : f32[1,3,)",
                                  width, R"(]
      %qh = reshape(%q) {shape=[1,3,4,2]} : f32[1,3,4,2]
      %kh = reshape(%k) {shape=[1,3,)",
                                  kv_heads, ",2]} : f32[1,3,", kv_heads, R"(,2]
      %a = attention(%qh, %kh, %kh) : f32[1,3,4,2]
      %m = reshape(%a) {shape=[1,3,8]} : f32[1,3,8]
      %y = linear(%m, %wq) : f32[1,3,8]
      output "y" = %y )",
                                  more))
      .graphs[0];
}

constexpr ValueId kQueries = 5;
constexpr ValueId kKeys = 6;
constexpr ValueId kOutput = 9;

TEST(ShardingPlanTest, SplitsHeadsAndReducesTheOutputProjection) {
  const ShardingPlan plan = PlanSharding(Attention(4), 2);
  EXPECT_THAT(plan.reductions, ElementsAre(kOutput));
  EXPECT_EQ(plan.splits.at(kQueries), (Split{2, 2}));
  EXPECT_EQ(plan.splits.at(kKeys), (Split{2, 2}));
}

TEST(ShardingPlanTest, ChipsShareAKvHeadWhereThereAreFewer) {
  const ShardingPlan plan = PlanSharding(Attention(2), 4);
  EXPECT_EQ(plan.splits.at(kQueries), (Split{2, 4}));
  EXPECT_EQ(plan.splits.at(kKeys), (Split{2, 2}));
}

TEST(ShardingPlanTest, SharesOutHeadsThatDoNotDivide) {
  for (const int chips : {3, 8}) {
    const ShardingPlan plan = PlanSharding(Attention(4), chips);
    EXPECT_THAT(plan.reductions, ElementsAre(kOutput));
    EXPECT_TRUE(plan.splits.contains(kQueries));
  }
}

TEST(ShardingPlanTest, SplitsNothingThatIsNeededWhole) {
  EXPECT_TRUE(PlanSharding(Attention(4, R"(output "heads" = %a)"), 2).splits.empty());
}

}  // namespace
}  // namespace npukit
