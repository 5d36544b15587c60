#include "simulator/report/scatter_plot.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "sdk/base/testing.h"

namespace npukit::sim {
namespace {

// One attribute of each point. These plots have no series, whose legend would add circles.
std::vector<double> Coordinates(const std::string& svg, const std::string& attribute) {
  const std::vector<std::string> pieces = absl::StrSplit(svg, " " + attribute + "=\"");
  std::vector<double> values(pieces.size() - 1);
  for (size_t i = 1; i < pieces.size(); ++i) {
    EXPECT_TRUE(absl::SimpleAtod(pieces[i].substr(0, pieces[i].find('"')), &values[i - 1]));
  }
  return values;
}

TEST(ScatterPlotTest, EqualRatiosAreEqualDistancesAndMoreIsUp) {
  const std::string svg = ToSvg({.points = {{1, 2}, {10, 4}, {100, 8}}});
  const std::vector<double> x = Coordinates(svg, "cx");
  const std::vector<double> y = Coordinates(svg, "cy");
  ASSERT_EQ(x.size(), 3);
  EXPECT_LT(x[0], x[1]);
  EXPECT_GT(y[0], y[1]);
  // Each coordinate is rounded to a tenth.
  EXPECT_NEAR(x[1] - x[0], x[2] - x[1], 0.2);
  EXPECT_NEAR(y[1] - y[0], y[2] - y[1], 0.2);
}

TEST(ScatterPlotTest, LeavesOutWhatALogarithmCannotShow) {
  const std::string svg = ToSvg({.points = {{1, 1}, {0, 1}, {1, -1}}, .line = {{0, 0}, {2, 2}}});
  EXPECT_EQ(Coordinates(svg, "cx").size(), 1);
  EXPECT_THAT(svg, testing::Not(testing::ContainsRegex("nan|inf")));
}

TEST(ScatterPlotTest, OfTwoLabelsInOnePlaceTheFirstIsDrawn) {
  const std::string svg =
      ToSvg({.points = {{.x = 1, .y = 1, .label = "a<b"}, {.x = 1, .y = 1, .label = "hidden"}}});
  EXPECT_THAT(svg, testing::HasSubstr(">a&lt;b</text>"));
  EXPECT_THAT(svg, testing::Not(testing::HasSubstr("hidden")));
}

}  // namespace
}  // namespace npukit::sim
