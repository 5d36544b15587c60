#include "simulator/report/html_page.h"

#include "sdk/base/testing.h"
#include "simulator/report/test_device.h"

namespace npukit::sim {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string PageOfOneExecution() {
  TestDevice device;
  device.Execute(ThreeKernels("<script>"));
  return ProfilePage(device.profiler);
}

TEST(HtmlPageTest, EscapesNames) {
  const std::string page = PageOfOneExecution();
  EXPECT_THAT(page, HasSubstr("<h2>&lt;script&gt;</h2>"));
  EXPECT_THAT(page, Not(HasSubstr("<script")));
  EXPECT_THAT(page, Not(HasSubstr("<up>")));
}

TEST(HtmlPageTest, TheRooflineHasTheRowsThatMultiply) {
  const std::string page = PageOfOneExecution();
  EXPECT_THAT(page, HasSubstr("linear: 75.0% of the graph, bound by matrix"));
  EXPECT_THAT(page, Not(HasSubstr("rms_norm: 25.0%")));
}

TEST(HtmlPageTest, TheTimelineIsToScaleAndHasALaneForEachResourceInUse) {
  const std::string page = PageOfOneExecution();
  // The chart is 850 wide from x = 90, and the second kernel has its middle half.
  EXPECT_THAT(page, HasSubstr(R"(<rect x="302.5" width="425.0")"));
  EXPECT_THAT(page, HasSubstr(">dram</text>"));
  EXPECT_THAT(page, Not(HasSubstr(">link</text>")));
  EXPECT_THAT(page, HasSubstr("<h3>Within layers.1</h3>"));
}

}  // namespace
}  // namespace npukit::sim
