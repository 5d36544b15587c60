#include "sdk/compiler/norm_folding.h"

#include "sdk/base/testing.h"
#include "sdk/compiler/constant_folding.h"
#include "sdk/compiler/testing.h"

namespace npukit {
namespace {

using testing::ElementsAre;

constexpr std::string_view kNormedConv = R"(
    %x = input() "x" : f32[1,1,1,2]
    %w = weight() "w" : f32[2,1,1,2]
    %v = weight() "v" : f32[2]
    %gain = affine(%v) {shift=3} : f32[2]
    %variance = affine(%v) {scale=3} : f32[2]
    %c = conv(%x, %w, %gain) : f32[1,1,1,2]
    %n = batch_norm(%c, %gain, %v, %v, %variance) {epsilon=1} : f32[1,1,1,2]
    output "y" = %n)";

// The factors are 3 / sqrt(0 + 1) and 4 / sqrt(3 + 1).
TEST(NormFoldingTest, ScalesTheFiltersAndMovesTheBias) {
  Module module = ParseModule(kNormedConv);
  ASSERT_OK(FoldConstants(module));
  ASSERT_OK(FoldBatchNorms(module));
  EXPECT_THAT(Computed(module), ElementsAre(::testing::StartsWith("conv")));
  const Graph& graph = module.graphs[0];
  const std::vector<ValueId>& operands = graph.nodes.back().operands;
  EXPECT_THAT(Values(module, graph.nodes[operands[1]].name), ElementsAre(0, 3, 4, 6));
  EXPECT_THAT(Values(module, graph.nodes[operands[2]].name),
              ElementsAre((3 - 0) * 3 + 0, (4 - 1) * 2 + 1));
}

TEST(NormFoldingTest, LeavesAConvolutionThatHasAnotherUser) {
  Module module = ParseModule(absl::StrCat(kNormedConv, R"( output "plain" = %c)"));
  ASSERT_OK(FoldConstants(module));
  ASSERT_OK(FoldBatchNorms(module));
  EXPECT_THAT(Computed(module), ElementsAre(::testing::_, ::testing::StartsWith("batch_norm")));
}

}  // namespace
}  // namespace npukit
