#include "models/blocks/network.h"

#include "models/blocks/testing.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

using NetworkTest = BlockTest;

TEST_F(NetworkTest, APartTakesItsRowsOfAFusedModule) {
  const ValueId y =
      net_.Project(x_, Projection{"qkv", 8, 20, true}.Part(12, 4), WeightRole::kProjection);
  EXPECT_EQ(net_.type(y).shape, Shape({2, 3, 4}));
  EXPECT_EQ(ShapeOf("qkv.weight"), Shape({20, 8}));
  const std::vector<Node> slices = NodesOf(Op::kSlice);
  ASSERT_EQ(slices.size(), 2);
  for (const Node& slice : slices) EXPECT_EQ(slice.Int("start"), 12);
  EXPECT_EQ(weights_.at("qkv.weight").role, WeightRole::kProjection);
  EXPECT_EQ(weights_.at("qkv.bias").role, WeightRole::kOther);
}

TEST_F(NetworkTest, ATiedHeadAddsNoWeight) {
  net_.Rows({"tokens", 11}, 8);
  const ValueId y = net_.Project(
      x_, {.name = "head", .inputs = 8, .outputs = 11, .tied_to = "tokens"}, WeightRole::kHead);
  EXPECT_EQ(net_.type(y).dim(-1), 11);
  EXPECT_EQ(weights_.size(), 1);
  EXPECT_EQ(weights_.at("tokens.weight").role, WeightRole::kTable);
}

TEST_F(NetworkTest, ANormWithoutANameDoesNothing) { EXPECT_EQ(net_.Normalize(x_, {}), x_); }

}  // namespace
}  // namespace npukit
