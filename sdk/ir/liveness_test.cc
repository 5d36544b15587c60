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

TEST(LivenessTest, AFurtherResultDoesNotTakeTheMemoryOfAnOperand) {
  ASSERT_OK_AND_ASSIGN(const Graph graph, ParseGraph(R"(graph "g" {
      %x = input() "x" : f32[16]
      %h = softmax(%x) : f32[16]
      %v = top_k(%h) {k=16} : f32[16]
      %i = result(%v) {index=1} : i32[16]
      output "i" = %i })"));
  EXPECT_THAT(PlanMemory(graph, 64).offsets, testing::ElementsAre(-1, 0, 64, 128));
}

}  // namespace
}  // namespace npukit
