#include "sdk/compiler/constant_folding.h"

#include "sdk/base/testing.h"
#include "sdk/compiler/testing.h"

namespace npukit {
namespace {

using testing::ElementsAre;

TEST(ConstantFoldingTest, ComputesAChainOnWeightsAndDropsItsSource) {
  Module module = ParseModule(R"(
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

TEST(ConstantFoldingTest, ADerivedWeightKeepsItsRole) {
  Module module = ParseModule(R"(
      %w = weight() "w" : f32[2,3]
      %t = transpose(%w) {perm=[1,0]} : f32[3,2]
      output "y" = %t)");
  module.weights.at("w").role = WeightRole::kExpert;
  ASSERT_OK(FoldConstants(module));
  EXPECT_THAT(Computed(module), ElementsAre());
  EXPECT_EQ(module.weights.begin()->second.role, WeightRole::kExpert);
}

}  // namespace
}  // namespace npukit
