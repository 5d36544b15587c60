#include "simulator/codegen/gemm_tiling.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "simulator/codegen/testing.h"

namespace npukit::sim {
namespace {

GemmProblem Problem(int64_t m, int64_t n, int64_t k) {
  return {.m = m,
          .n = n,
          .k = k,
          .precision = DType::kBF16,
          .a = {2},
          .b = {2, kDramChannel, true},
          .c = {2}};
}

TEST(GemmTilingTest, TilesFitTheScratchpadAndALargeProductUsesEveryCore) {
  const Spec spec = SmallSpec();
  for (const GemmProblem& p :
       {Problem(1, 4096, 4096), Problem(512, 512, 512), Problem(4099, 33, 14336)}) {
    const GemmTiling t = ChooseGemmTiling(spec, p);
    EXPECT_LE(t.a_slots * t.m * t.k * 2 + t.b_slots * t.k * t.n * 2 + t.c_slots * t.m * t.n * 4,
              spec.scratchpad.bytes);
    EXPECT_EQ(t.cores, 4);
  }
}

TEST(GemmTilingTest, CutsTheDepthOfCodesOnlyAtItsStep) {
  GemmProblem problem = Problem(64, 64, 100032);
  problem.depth_step = 64;
  const GemmTiling tiling = ChooseGemmTiling(SmallSpec(), problem);
  EXPECT_LT(tiling.k, problem.k);
  EXPECT_EQ(tiling.k % 64, 0);
}

}  // namespace
}  // namespace npukit::sim
