#include "sdk/compiler/legalization.h"

#include <cmath>

#include "sdk/base/testing.h"
#include "sdk/compiler/testing.h"

namespace npukit {
namespace {

// conformance/goldens/exported_test.cc runs the result on a device of op set 1.
constexpr std::string_view kSelect = R"(
    %x = input() "x" : bf16[2,3]
    %w = weight() "w" : f32[3]
    %y = select(%x, %x, %w) : bf16[2,3]
    output "y" = %y)";

TEST(LegalizationTest, LeavesAModuleThatTheDeviceTakes) {
  EXPECT_FALSE(Legalize(ParseModule(kSelect), {.features = {"select"}, .op_set = 2})->has_value());
  EXPECT_FALSE(Legalize(ParseModule(kMlp), {})->has_value());
}

TEST(LegalizationTest, GivesOpSet1WithTheSameOutputsAndAGuard) {
  for (const DeviceInfo& device : {DeviceInfo{.op_set = 2}, DeviceInfo{.features = {"select"}}}) {
    ASSERT_OK_AND_ASSIGN(const std::optional<Module> legal, Legalize(ParseModule(kSelect), device));
    const Graph& graph = legal.value().graphs[0];
    EXPECT_EQ(graph.op_set, 1);
    ASSERT_EQ(graph.outputs.size(), 2);
    EXPECT_EQ(ToString(graph.type(graph.outputs[0].value)), "bf16[2,3]");

    const auto outputs = [&](float guard) {
      return TensorMap{{"y", {}}, {graph.outputs[1].name, Tensor::FromFloats({}, {&guard, 1})}};
    };
    TensorMap harmless = outputs(INFINITY);
    EXPECT_OK(CheckLegalizedRun(harmless, device));
    EXPECT_EQ(harmless.size(), 1);
    TensorMap leaked = outputs(NAN);
    EXPECT_ERROR(CheckLegalizedRun(leaked, device), "does not declare the op `select`");
  }
}

}  // namespace
}  // namespace npukit
