#include "simulator/isa/range_map.h"

#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace npukit::sim {
namespace {

using testing::ElementsAre;

std::vector<int> Pieces(RangeMap<int>& map, int64_t begin, int64_t end) {
  std::vector<int> values;
  map.Update(begin, end, [&](int value) { values.push_back(value); });
  return values;
}

TEST(RangeMapTest, AnAssignmentReplacesWhatItCoversAndNoMore) {
  RangeMap<int> map;
  map.Assign(10, 20, 1);
  map.Assign(20, 30, 2);
  map.Assign(15, 25, 3);
  EXPECT_THAT(Pieces(map, 0, 40), ElementsAre(0, 1, 3, 2, 0));
  EXPECT_THAT(Pieces(map, 14, 15), ElementsAre(1));
  EXPECT_THAT(Pieces(map, 25, 26), ElementsAre(2));
}

TEST(RangeMapTest, AnUpdateSplitsAPiece) {
  RangeMap<int> map;
  map.Assign(0, 10, 1);
  map.Update(4, 6, [](int& value) { value += 5; });
  EXPECT_THAT(Pieces(map, 0, 10), ElementsAre(1, 6, 1));
}

}  // namespace
}  // namespace npukit::sim
