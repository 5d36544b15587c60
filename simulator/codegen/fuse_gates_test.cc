#include "simulator/codegen/fuse_gates.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "simulator/codegen/testing.h"

namespace npukit::sim {
namespace {

constexpr std::string_view kGatedProduct = R"(
    %x = input() "x" : f32[2,4]
    %w = weight() "w" : f32[4,4]
    %gate = linear(%x, %w) : f32[2,4]
    %up = linear(%x, %w) : f32[2,4]
    %y = gated(%gate, %up) {activation="silu"} : bf16[2,4]
    output "y" = %y )";

TEST(FuseGatesTest, MovesTheGateIntoTheSecondProduct) {
  const Graph graph = FuseGates(GraphOf(kGatedProduct));
  EXPECT_EQ(graph.nodes[3].String(kGateAttribute), "silu");
  EXPECT_EQ(graph.nodes[3].operands[3], 2);
  EXPECT_EQ(graph.type(3).dtype, DType::kBF16);
  EXPECT_EQ(graph.nodes[4].op, Op::kReshape);
}

TEST(FuseGatesTest, LeavesAProductThatHasAnotherUser) {
  const Graph graph = GraphOf(absl::StrCat(kGatedProduct, R"(output "up" = %up)"));
  EXPECT_EQ(FuseGates(graph), graph);
}

}  // namespace
}  // namespace npukit::sim
