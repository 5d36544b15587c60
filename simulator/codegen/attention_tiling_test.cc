#include "simulator/codegen/attention_tiling.h"

#include "gtest/gtest.h"
#include "simulator/codegen/testing.h"

namespace npukit::sim {
namespace {

TEST(AttentionTilingTest, SplitsKeysOnlyOverCoresThatTheQueriesLeaveIdle) {
  const Spec spec = SmallSpec();
  AttentionProblem problem{.keys = 100000, .row_bytes = 100, .key_bytes = 64, .score_bytes = 4};
  EXPECT_EQ(ChooseAttentionTiling(spec, problem).splits, 4);
  problem.kv_heads = 2;
  EXPECT_EQ(ChooseAttentionTiling(spec, problem).splits, 2);
  problem.batch = 2;
  EXPECT_EQ(ChooseAttentionTiling(spec, problem).splits, 1);
  EXPECT_EQ(ChooseAttentionTiling(spec, {.keys = 300}).splits, 1);
}

TEST(AttentionTilingTest, ABlockOfKeysOutgrowsAShortCacheButNotTheScratchpad) {
  const Spec spec = SmallSpec();
  EXPECT_EQ(ChooseAttentionTiling(spec, {.keys = 20, .key_block = 512}).key_block, 512);
  const AttentionTiling cramped =
      ChooseAttentionTiling(spec, {.keys = 4096, .key_bytes = 512, .key_block = 512});
  EXPECT_LE(cramped.lanes * cramped.keys * 512, spec.scratchpad.bytes / 2);
  EXPECT_EQ(cramped.key_block, cramped.keys);
}

}  // namespace
}  // namespace npukit::sim
