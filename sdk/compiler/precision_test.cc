#include "sdk/compiler/precision.h"

#include "sdk/base/testing.h"
#include "sdk/compiler/testing.h"
#include "sdk/ir/ops.h"

namespace npukit {
namespace {

using testing::ElementsAre;

TEST(PrecisionTest, LeavesOutputsVectorsAndPinsWide) {
  Module module = ParseModule(kMlp);
  module.graphs[0].nodes[7].pinned = true;
  ASSERT_OK(LowerPrecision(module, DType::kF16));
  std::vector<std::string_view> types;
  for (const Node& node : module.graphs[0].nodes) types.push_back(NameOf(node.type.dtype));
  EXPECT_THAT(types, ElementsAre("f32", "f16", "f16", "f16", "f32", "f16", "f16", "f32", "f16",
                                 "f16", "f16", "f32"));
  EXPECT_EQ(module.weights.at("up").Materialize()->dtype(), DType::kF16);
}

TEST(PrecisionTest, WidensAFirstResultAndLeavesTheSecondInPlace) {
  Module module = ParseModule(R"(
      %w = weight() "w" : f32[2,8]
      %v = top_k(%w) {k=3} : f32[2,3]
      %i = result(%v) {index=1} : i32[2,3]
      output "values" = %v
      output "indices" = %i)");
  ASSERT_OK(LowerPrecision(module, DType::kBF16));
  EXPECT_THAT(Computed(module),
              ElementsAre("top_k{k=3} bf16[2,3]", "result{index=1} i32[2,3]", "cast f32[2,3]"));
  const Graph& graph = module.graphs[0];
  EXPECT_EQ(graph.nodes[graph.outputs[1].value].op, Op::kResult);
}

}  // namespace
}  // namespace npukit
