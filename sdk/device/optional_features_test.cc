#include "sdk/device/optional_features.h"

#include "sdk/base/testing.h"
#include "sdk/ir/text.h"

namespace npukit {
namespace {

absl::Status Check(std::string_view node, const DeviceInfo& device) {
  return CheckMaySend(
      ParseGraph(absl::StrCat(R"(graph "g" { %x = input() "x" : f32[4] %y = )", node, "}")).value(),
      device);
}

TEST(OptionalFeaturesTest, AnOpOfOpSet1IsForTheDeviceToRefuse) {
  EXPECT_OK(Check("unary(%x) : f32[4]", {}));
}

TEST(OptionalFeaturesTest, ALaterOpNeedsItsOpSetAndItsFeature) {
  const char* select = R"(select(%x, %x, %x) "mask" : f32[4])";
  EXPECT_OK(Check(select, {.features = {"select"}, .op_set = 2}));
  EXPECT_OK(Check(select, {.features = {"select"}, .op_set = 99}));
  EXPECT_ERROR(Check(select, {.name = "chip", .op_set = 2}),
               "device chip cannot run select \"mask\" of graph g: it needs the feature `select`");
  EXPECT_ERROR(Check(select, {.features = {"select"}}),
               "it needs op set 2, and the device knows op set 1");
}

TEST(OptionalFeaturesTest, ALaterElementTypeIsNotSentEvenIfNoOpReadsIt) {
  EXPECT_ERROR(Check(R"(weight() "w" : f8_e4m3[4])", {}), "it needs op set 2");
}

}  // namespace
}  // namespace npukit
