#include "sdk/compiler/dead_code.h"

#include "sdk/base/testing.h"
#include "sdk/compiler/testing.h"

namespace npukit {
namespace {

using testing::ElementsAre;

TEST(DeadCodeTest, KeepsWritesToState) {
  Module module = ParseModule(R"(
      %x = input() "x" : f32[1,1,1,2]
      %i = input() "i" : i32[1,1]
      %pool = state() "pool" : f32[1,1,4,2]
      %dead = softmax(%x) : f32[1,1,1,2]
      %new = kv_write(%pool, %x, %i) : f32[1,1,4,2])");
  EXPECT_THAT(Computed(module), ElementsAre("kv_write f32[1,1,4,2]"));
}

TEST(DeadCodeTest, KeepsAllOfAnOpsResultsOrNone) {
  const std::string nodes = R"(
      %x = input() "x" : f32[2,8]
      %h = affine(%x) {scale=2} : f32[2,8]
      %v = top_k(%h) {k=3} : f32[2,3]
      %i = result(%v) {index=1} : i32[2,3])";
  for (const char* used : {"%v", "%i"}) {
    Module module = ParseModule(nodes + R"( output "y" = )" + used);
    EXPECT_THAT(Computed(module),
                ElementsAre(testing::_, "top_k{k=3} f32[2,3]", "result{index=1} i32[2,3]"));
  }
  Module module = ParseModule(nodes + R"( output "y" = %x)");
  EXPECT_THAT(Computed(module), ElementsAre());
  EXPECT_EQ(module.graphs[0].op_set, 1);
}

}  // namespace
}  // namespace npukit
