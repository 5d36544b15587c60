#include "sdk/compiler/fusion.h"

#include "sdk/base/testing.h"
#include "sdk/compiler/testing.h"

namespace npukit {
namespace {

using testing::ElementsAre;

TEST(FusionTest, FoldsGateBiasAndResidual) {
  Module module = ParseModule(kMlp);
  ASSERT_OK(FuseOps(module));
  EXPECT_THAT(Computed(module),
              ElementsAre("linear f32[1,8]", "linear f32[1,8]",
                          "gated{activation=\"silu\"} f32[1,8]", "linear f32[1,4]"));
  const Graph& graph = module.graphs[0];
  EXPECT_EQ(graph.nodes[graph.nodes.back().operands[2]].name, "bias");
  EXPECT_EQ(graph.nodes[graph.nodes.back().operands[3]].name, "x");
}

TEST(FusionTest, KeepsTheOrderOfBiasAndActivationAndSharedResults) {
  Module module = ParseModule(R"(
      %x = input() "x" : f32[2,4]
      %w = weight() "w" : f32[4,4]
      %b = weight() "b" : f32[4]
      %l = linear(%x, %w) : f32[2,4]
      %a = activation(%l) {activation="relu"} : f32[2,4]
      %late = add(%a, %b) : f32[2,4]
      %shared = linear(%late, %w) : f32[2,4]
      %y = add(%shared, %shared) : f32[2,4]
      output "y" = %y)");
  ASSERT_OK(FuseOps(module));
  EXPECT_THAT(Computed(module), ElementsAre("linear{activation=\"relu\"} f32[2,4]", "add f32[2,4]",
                                            "linear f32[2,4]", "add f32[2,4]"));
}

}  // namespace
}  // namespace npukit
