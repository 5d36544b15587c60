#include "simulator/report/trace.h"

#include "sdk/base/json.h"
#include "sdk/base/testing.h"
#include "simulator/report/test_device.h"

namespace npukit::sim {
namespace {

// "TRACK: NAME START+DURATION" for each slice, in microseconds.
std::vector<std::string> Slices(const Json& trace) {
  Json tracks;
  std::vector<std::string> slices;
  for (const Json& event : trace["traceEvents"].items()) {
    const std::string track = event["tid"].Dump();
    if (event["name"] == Json("thread_name")) tracks.Set(track, event["args"]["name"]);
    if (event["ph"] != Json("X")) continue;
    slices.push_back(absl::StrCat(tracks[track].as_string(), ": ", event["name"].as_string(), " ",
                                  event["ts"].as_double(), "+", event["dur"].as_double()));
  }
  return slices;
}

TEST(TraceTest, PutsEachCommandOnItsQueueAfterTheLaunch) {
  TestDevice device;
  device.Execute(ThreeKernels("a \"graph\""));
  ASSERT_OK_AND_ASSIGN(const Json trace, Json::Parse(TraceJson(device.profiler)));
  EXPECT_THAT(Slices(trace),
              testing::ElementsAre(
                  "executions: a \"graph\" 0.5+4", "kernels: layers.0.<up> linear 0.5+1",
                  "kernels: layers.1.<up> linear 1.5+2", "kernels: norm rms_norm 3.5+1",
                  "load: layers.0.<up> linear 0.5+0.8", "matrix: layers.1.<up> linear 1.7+1.8",
                  "vector: norm rms_norm 4.4+0.1"));
}

TEST(TraceTest, SaysHowManyExecutionsItLeftOut) {
  TestDevice device({.trace = true, .max_traced_commands = 0});
  const auto program = ThreeKernels("graph");
  for (int i = 0; i < 3; ++i) device.Execute(program);
  ASSERT_OK_AND_ASSIGN(const Json trace, Json::Parse(TraceJson(device.profiler)));
  EXPECT_EQ(trace["otherData"], Json::Object({{"executions", 3}, {"traced_executions", 1}}));
}

}  // namespace
}  // namespace npukit::sim
