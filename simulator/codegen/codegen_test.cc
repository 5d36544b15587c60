#include "simulator/codegen/codegen.h"

#include "sdk/base/testing.h"
#include "simulator/codegen/testing.h"

namespace npukit::sim {
namespace {

using testing::ElementsAre;

constexpr std::string_view kRanked = R"(
    %x = input() "x" : f32[1,2,1,4]
    %i = input() "i" : i32[2,2]
    %t = transpose(%i) {perm=[1,0]} : i32[2,2]
    %v = top_k(%x) {k=2} : f32[1,2,1,2]
    %r = result(%v) {index=1} : i32[1,2,1,2]
    %c = transpose(%r) {perm=[0,1,3,2]} : i32[1,2,2,1] )";

TEST(CodegenTest, OnlyIndicesThatNeedNoFloatsAreComputedFirst) {
  ASSERT_OK_AND_ASSIGN(const Program program, GenerateProgram(SmallSpec(), GraphOf(kRanked)));
  std::vector<std::pair<std::string_view, bool>> kernels;
  kernels.reserve(program.kernels.size());
  for (const Kernel& kernel : program.kernels)
    kernels.emplace_back(kernel.op, kernel.computes_indices);
  EXPECT_THAT(kernels, ElementsAre(testing::Pair("transpose", true), testing::Pair("top_k", false),
                                   testing::Pair("transpose", false)));
  EXPECT_TRUE(program.floats_steer);
}

TEST(CodegenTest, RefusesSpansThatFloatsDecide) {
  const Graph graph = GraphOf(absl::StrCat(kRanked, R"(
      %spans = reshape(%r) {shape=[1,2,2]} : i32[1,2,2]
      %y = attention(%x, %x, %x, %spans) : f32[1,2,1,4])"));
  EXPECT_ERROR(GenerateProgram(SmallSpec(), graph), "are computed from floats");
}

TEST(CodegenTest, AValueThatIsTwoOutputsIsCopiedOnce) {
  ASSERT_OK_AND_ASSIGN(const Program program, GenerateProgram(SmallSpec(), GraphOf(R"(
      %x = input() "x" : f32[4]
      %y = softmax(%x) : f32[4]
      %z = reshape(%y) {shape=[2,2]} : f32[2,2]
      output "y" = %y
      output "z" = %z)")));
  EXPECT_THAT(program.kernels, ElementsAre(testing::Field(&Kernel::op, "softmax"),
                                           testing::Field(&Kernel::op, "output")));
  EXPECT_EQ(program.arena_bytes + program.shared_bytes, 0);
}

}  // namespace
}  // namespace npukit::sim
