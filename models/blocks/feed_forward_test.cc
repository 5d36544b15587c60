#include "models/blocks/feed_forward.h"

#include "models/blocks/stack_context.h"
#include "models/blocks/testing.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

class FeedForwardTest : public BlockTest {
 protected:
  LayerStack stack_{.hidden = 8};
  StackContext context_{net_, stack_, {.rows = 2, .tokens = 3}};
  FeedForward feed_{.up = {"up", 8, 20}, .down = {"down", 20, 8}, .activation = Activation::kSilu};
};

TEST_F(FeedForwardTest, WithoutAGateItActivatesUp) {
  const Node down = NodeAt(feed_.Build(context_, x_));
  const Node activation = NodeAt(down.operands[0]);
  ASSERT_EQ(activation.op, Op::kActivation);
  EXPECT_EQ(NodeAt(activation.operands[0]).name, "layers.0.mlp.up");
  EXPECT_EQ(weights_.at("down.weight").role, WeightRole::kProjection);
}

TEST_F(FeedForwardTest, WithAGateItActivatesOnlyTheGate) {
  feed_.gate = {"gate", 8, 20};
  const Node product = NodeAt(NodeAt(feed_.Build(context_, x_)).operands[0]);
  ASSERT_EQ(product.op, Op::kMul);
  const Node activation = NodeAt(product.operands[0]);
  ASSERT_EQ(activation.op, Op::kActivation);
  EXPECT_EQ(NodeAt(activation.operands[0]).name, "layers.0.mlp.gate");
  EXPECT_EQ(NodeAt(product.operands[1]).op, Op::kLinear);
}

}  // namespace
}  // namespace npukit
