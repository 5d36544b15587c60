#include "simulator/codegen/placement.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "simulator/codegen/testing.h"

namespace npukit::sim {
namespace {

using testing::ElementsAre;

TEST(PlacementTest, FillsSharedMemoryThenTheArenaAndReusesWhatIsFree) {
  const Graph graph = GraphOf(R"(
      %x = input() "x" : f32[128]
      %a = softmax(%x) : f32[128]
      %b = softmax(%a) : f32[128]
      %c = add(%a, %b) : f32[128]
      %d = softmax(%c) : f32[128]
      %y = softmax(%d) : f32[128]
      output "y" = %y)");
  Placement placement(SmallSpec(), graph);
  std::vector<Space> spaces;
  for (ValueId id = 1; id <= 5; ++id) spaces.push_back(placement.Place(id).space);
  using enum Space;
  EXPECT_THAT(spaces, ElementsAre(kShared, kShared, kArena, kShared, kBuffer));
  EXPECT_NE(placement.RegionOf(1).offset, placement.RegionOf(2).offset);
  EXPECT_EQ(placement.RegionOf(5).buffer, 1);
  EXPECT_EQ(placement.shared_bytes(), 1024);
}

}  // namespace
}  // namespace npukit::sim
