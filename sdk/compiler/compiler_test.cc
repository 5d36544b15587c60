#include "sdk/compiler/compiler.h"

#include <numeric>
#include <vector>

#include "sdk/base/testing.h"
#include "sdk/compiler/constant_folding.h"
#include "sdk/compiler/dead_code.h"
#include "sdk/compiler/fusion.h"
#include "sdk/compiler/norm_folding.h"
#include "sdk/compiler/precision.h"
#include "sdk/compiler/quantization.h"
#include "sdk/compiler/tensor_parallel.h"
#include "sdk/ir/ops.h"
#include "sdk/ir/text.h"

namespace npukit {
namespace {

using ::testing::ElementsAre;

// Each weight counts up from 0.
Module Parse(std::string_view body) {
  Module module;
  const absl::StatusOr<Graph> graph = ParseGraph(absl::StrCat("graph \"g\" {", body, "}"));
  EXPECT_OK(graph);
  module.graphs = {graph.value()};
  for (const Node& node : graph->nodes) {
    std::vector<float> values(node.type.elements());
    std::iota(values.begin(), values.end(), 0);
    if (node.op == Op::kWeight)
      module.weights[node.name] = Weight::Of(Tensor::FromFloats(node.type.shape, values));
  }
  return module;
}

// The nodes that are left once dead code is gone, without the parameters.
std::vector<std::string> Computed(Module& module) {
  EXPECT_OK(EliminateDeadCode(module));
  std::vector<std::string> lines;
  for (const Node& node : module.graphs[0].nodes) {
    if (!node.is_parameter())
      lines.push_back(
          absl::StrCat(NameOf(node.op), AttributesToText(node), " ", ToString(node.type)));
  }
  return lines;
}

std::vector<float> Values(const Module& module, const std::string& name) {
  return module.weights.at(name).Materialize()->ToFloats();
}

constexpr std::string_view kMlp = R"(
    %x = input() "x" : f32[1,4]
    %wg = weight() "gate" : f32[8,4]
    %wu = weight() "up" : f32[8,4]
    %wd = weight() "down" : f32[4,8]
    %b = weight() "bias" : f32[4]
    %g = linear(%x, %wg) : f32[1,8]
    %a = activation(%g) {activation="silu"} : f32[1,8]
    %u = linear(%x, %wu) : f32[1,8]
    %m = mul(%a, %u) : f32[1,8]
    %d = linear(%m, %wd) : f32[1,4]
    %e = add(%d, %b) : f32[1,4]
    %y = add(%x, %e) : f32[1,4]
    output "y" = %y)";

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
  Module module = Parse(kNormedConv);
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
  Module module = Parse(absl::StrCat(kNormedConv, R"( output "plain" = %c)"));
  ASSERT_OK(FoldConstants(module));
  ASSERT_OK(FoldBatchNorms(module));
  EXPECT_THAT(Computed(module), ElementsAre(::testing::_, ::testing::StartsWith("batch_norm")));
}

TEST(ConstantFoldingTest, ComputesAChainOnWeightsAndDropsItsSource) {
  Module module = Parse(R"(
      %w = weight() "w" : f32[2,3]
      %s = slice(%w) {axis=1, start=1, size=2} : f32[2,2]
      %t = transpose(%s) {perm=[1,0]} : f32[2,2]
      %a = affine(%t) {scale=2, shift=1} : f32[2,2]
      output "y" = %a)");
  ASSERT_OK(FoldConstants(module));
  EXPECT_THAT(Computed(module), ElementsAre());
  ASSERT_EQ(module.weights.size(), 1);
  EXPECT_THAT(Values(module, module.weights.begin()->first), ElementsAre(3, 9, 5, 11));
}

TEST(DeadCodeTest, KeepsWritesToState) {
  Module module = Parse(R"(
      %x = input() "x" : f32[1,1,1,2]
      %i = input() "i" : i32[1,1]
      %pool = state() "pool" : f32[1,1,4,2]
      %dead = softmax(%x) : f32[1,1,1,2]
      %new = kv_write(%pool, %x, %i) : f32[1,1,4,2])");
  EXPECT_THAT(Computed(module), ElementsAre("kv_write f32[1,1,4,2]"));
}

TEST(FusionTest, FoldsGateBiasAndResidual) {
  Module module = Parse(kMlp);
  ASSERT_OK(FuseOps(module));
  EXPECT_THAT(Computed(module),
              ElementsAre("linear f32[1,8]", "linear f32[1,8]",
                          "gated{activation=\"silu\"} f32[1,8]", "linear f32[1,4]"));
  const Graph& graph = module.graphs[0];
  EXPECT_EQ(graph.nodes[graph.nodes.back().operands[2]].name, "bias");
  EXPECT_EQ(graph.nodes[graph.nodes.back().operands[3]].name, "x");
}

TEST(FusionTest, KeepsTheOrderOfBiasAndActivationAndSharedResults) {
  Module module = Parse(R"(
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

TEST(PrecisionTest, LeavesOutputsVectorsAndPinsWide) {
  Module module = Parse(kMlp);
  module.graphs[0].nodes[7].pinned = true;
  ASSERT_OK(LowerPrecision(module, DType::kF16));
  std::vector<std::string_view> types;
  for (const Node& node : module.graphs[0].nodes) types.push_back(NameOf(node.type.dtype));
  EXPECT_THAT(types, ElementsAre("f32", "f16", "f16", "f16", "f32", "f16", "f16", "f32", "f16",
                                 "f16", "f16", "f32"));
  EXPECT_EQ(module.weights.at("up").Materialize()->dtype(), DType::kF16);
}

TEST(QuantizationTest, PacksTheLayersMatricesLowNibbleFirst) {
  Module module = Parse(kMlp);
  module.weights.at("gate").role = WeightRole::kProjection;
  ASSERT_OK(QuantizeWeights(module, {.bits = 4, .group_size = 128}));
  EXPECT_THAT(Computed(module),
              testing::Contains(testing::StartsWith("quantized_linear")).Times(1));
  // The second row is 4, 5, 6, 7, so its scale is 1 and its codes are 8 more.
  EXPECT_EQ(Values(module, "gate.scales")[1], 1);
  EXPECT_EQ(Values(module, "gate.codes")[2], 0xDC);
  EXPECT_EQ(Values(module, "gate.codes")[3], 0xFE);
}

TEST(TensorParallelTest, SplitsAFeedForwardWithOneReduction) {
  Module module = Parse(kMlp);
  ASSERT_OK(ShardOverChips(module, 4));
  EXPECT_THAT(Computed(module),
              ElementsAre("linear f32[1,2]", "activation{activation=\"silu\"} f32[1,2]",
                          "linear f32[1,2]", "mul f32[1,2]", "linear f32[1,4]",
                          "all_reduce f32[1,4]", "add f32[1,4]", "add f32[1,4]"));
  EXPECT_THAT(module.weights.at("down@1/4").Materialize()->Row(1).ToFloats(),
              ElementsAre(2, 3, 10, 11, 18, 19, 26, 27));
}

TEST(TensorParallelTest, PadsAndGathersColumnsThatDoNotDivide) {
  Module module = Parse(R"(
      %x = input() "x" : f32[1,1]
      %w = weight() "w" : f32[3,1]
      %y = linear(%x, %w) : f32[1,3]
      output "y" = %y)");
  ASSERT_OK(ShardOverChips(module, 2));
  EXPECT_THAT(Computed(module), ElementsAre("linear f32[1,2]", "all_gather{chips=2} f32[1,4]",
                                            "slice{axis=1, size=3} f32[1,3]"));
  EXPECT_THAT(Values(module, "w@0/2"), ElementsAre(0, 1, 2, 0));
}

}  // namespace
}  // namespace npukit
