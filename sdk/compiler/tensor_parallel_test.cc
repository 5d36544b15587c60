#include "sdk/compiler/tensor_parallel.h"

#include "sdk/base/testing.h"
#include "sdk/compiler/quantization.h"
#include "sdk/compiler/testing.h"

namespace npukit {
namespace {

using testing::ElementsAre;

TEST(TensorParallelTest, SplitsAFeedForwardWithOneReduction) {
  Module module = ParseModule(kMlp);
  ASSERT_OK(ShardOverChips(module, 4));
  EXPECT_THAT(Computed(module),
              ElementsAre("linear f32[1,2]", "activation{activation=\"silu\"} f32[1,2]",
                          "linear f32[1,2]", "mul f32[1,2]", "linear f32[1,4]",
                          "all_reduce f32[1,4]", "add f32[1,4]", "add f32[1,4]"));
  EXPECT_THAT(module.weights.at("down@1/4").Materialize()->Row(1).ToFloats(),
              ElementsAre(2, 3, 10, 11, 18, 19, 26, 27));
}

TEST(TensorParallelTest, PadsAndGathersColumnsThatDoNotDivide) {
  Module module = ParseModule(R"(
      %x = input() "x" : f32[1,1]
      %w = weight() "w" : f32[3,1]
      %y = linear(%x, %w) : f32[1,3]
      output "y" = %y)");
  ASSERT_OK(ShardOverChips(module, 2));
  EXPECT_THAT(Computed(module), ElementsAre("linear f32[1,2]", "all_gather{chips=2} f32[1,4]",
                                            "slice{axis=1, size=3} f32[1,3]"));
  EXPECT_THAT(Values(module, "w@0/2"), ElementsAre(0, 1, 2, 0));
}

TEST(TensorParallelTest, CutsNoBlockOfRowsThatShareAScale) {
  for (const auto& [block_rows, rows_on_a_chip] : {std::pair(2, 4), std::pair(3, 8)}) {
    Module module = ParseModule(kMlp);
    module.weights.at("up").role = WeightRole::kProjection;
    ASSERT_OK(QuantizeWeights(module, {.bits = 8, .element = "e4m3", .block_rows = block_rows}));
    ASSERT_OK(ShardOverChips(module, 2));
    const std::vector<Node>& nodes = module.graphs[0].nodes;
    EXPECT_EQ(std::ranges::find(nodes, Op::kQuantizedLinear, &Node::op)->type.dim(-1),
              rows_on_a_chip);
  }
}

}  // namespace
}  // namespace npukit
