#include "models/blocks/attention.h"

#include "models/blocks/stack_context.h"
#include "models/blocks/testing.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

class AttentionTest : public BlockTest {
 protected:
  LayerStack stack_{.hidden = 8};
  StackContext decoder_{net_, stack_, {.rows = 2, .tokens = 3, .cache = kCache}};

  // 4 heads over 2 KV heads, whose keys are 6 wide and whose values are 10.
  Attention attention_{.q = {"q", 8, 24},
                       .k = {"k", 8, 12},
                       .v = {"v", 8, 20},
                       .o = {"o", 40, 8},
                       .heads = 4,
                       .kv_heads = 2,
                       .head_dim = 6};
};

TEST_F(AttentionTest, CachesKeysAndValuesAtTheirOwnWidths) {
  EXPECT_THAT(attention_.Traits().states, ElementsAre(FieldsAre("k", StateKind::kFull, 2, 6, 0),
                                                      FieldsAre("v", StateKind::kFull, 2, 10, 0)));
  const ValueId y = attention_.Build(decoder_, x_);
  EXPECT_EQ(net_.type(y), net_.type(x_));
  EXPECT_EQ(ShapeOf("full.0.k"), Shape({6, 2, 4, 6}));
  EXPECT_EQ(ShapeOf("full.0.v"), Shape({6, 2, 4, 10}));
  EXPECT_EQ(ShapeOf("full.block_table"), Shape({2, 32 / 4}));
}

TEST_F(AttentionTest, AWindowUsesTheRing) {
  attention_.window = 5;
  decoder_.set_layer(3);
  attention_.Build(decoder_, x_);
  EXPECT_EQ(ShapeOf("window.3.k"), Shape({2 * 3, 2, 4, 6}));
  EXPECT_EQ(ShapeOf("window.block_table"), Shape({2, 3}));
  EXPECT_EQ(ShapeOf("full.block_table"), Shape());
}

TEST_F(AttentionTest, AnEncoderKeepsNoState) {
  StackContext encoder(net_, stack_, {.rows = 2, .tokens = 3, .padded = true});
  EXPECT_EQ(net_.type(attention_.Build(encoder, x_)), net_.type(x_));
  EXPECT_THAT(NodesOf(Op::kState), testing::IsEmpty());
  EXPECT_EQ(ShapeOf("spans"), Shape({2, 3, 2}));
}

TEST_F(AttentionTest, NormsSpanOneHeadOrAll) {
  attention_.q_norm = {.name = "each"};
  attention_.Build(decoder_, x_);
  attention_.q_norm = {.name = "all"};
  attention_.norms_span_heads = true;
  decoder_.set_layer(1);
  attention_.Build(decoder_, x_);
  EXPECT_EQ(ShapeOf("each.weight"), Shape({6}));
  EXPECT_EQ(ShapeOf("all.weight"), Shape({24}));
}

TEST_F(AttentionTest, LayersShareOneRopeTable) {
  attention_.rope = Rope{.width = 6, .max_positions = 32};
  attention_.Build(decoder_, x_);
  decoder_.set_layer(1);
  attention_.Build(decoder_, x_);
  EXPECT_EQ(NodesOf(Op::kRope).size(), 4);
  EXPECT_EQ(NodesOf(Op::kRopeTable).size(), 1);
}

TEST_F(AttentionTest, CrossAttentionOnlyReadsItsCache) {
  EXPECT_EQ(net_.type(CrossAttention{attention_}.Build(decoder_, x_)), net_.type(x_));
  EXPECT_EQ(ShapeOf("cross.0.v"), Shape({2, 2, 7, 10}));
  EXPECT_THAT(NodesOf(Op::kKvWrite), testing::IsEmpty());
  EXPECT_FALSE(weights_.contains("k.weight"));
}

}  // namespace
}  // namespace npukit
