#include "sdk/ir/liveness.h"

#include "sdk/base/testing.h"
#include "sdk/ir/text.h"

namespace npukit {
namespace {

TEST(LivenessTest, MemoryIsReusedOnlyAfterTheLastUseOfEveryAlias) {
  ASSERT_OK_AND_ASSIGN(const Graph graph, ParseGraph(R"(graph "g" {
      %x = input() "x" : f32[4]
      %a = cast(%x) : f32[4]
      %alias = reshape(%a) {shape=[1,4]} : f32[1,4]
      %b = cast(%a) : f32[4]
      %c = cast(%b) : f32[4]
      %d = add(%c, %alias) : f32[1,4]
      %e = cast(%d) : f32[1,4]
      output "y" = %e })"));
  EXPECT_THAT(AnalyzeLiveness(graph).last_use, testing::ElementsAre(1, 5, 5, 4, 5, 6, 7));
  const MemoryPlan plan = PlanMemory(graph, 32);
  EXPECT_THAT(plan.offsets, testing::ElementsAre(-1, 0, 0, 32, 64, 32, 0));
  EXPECT_EQ(plan.arena_bytes, 96);
}

}  // namespace
}  // namespace npukit
