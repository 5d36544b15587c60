#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "sdk/base/json.h"
#include "sdk/base/testing.h"
#include "sdk/ir/text.h"
#include "simulator/plugin.h"
#include "simulator/test_graphs.h"

namespace npukit::sim {
namespace {

using testing::HasSubstr;

absl::StatusOr<Device> Open(const std::map<std::string, std::string>& settings, int chips = 1,
                            int threads = 1) {
  Plugin plugin = SimulatorPlugin();
  plugin.options.host_threads = threads;
  plugin.options.settings["hazard_check"] = "1";
  for (const auto& [key, value] : settings) plugin.options.settings[key] = value;
  for (int chip = 1; chip < chips; ++chip) plugin.options.chip_ids.push_back(chip);
  return Device::Open(plugin);
}

TEST(DeviceTest, CountsTheSameWithoutValuesAndOnAnyThreads) {
  std::vector<TestGraph> tests = TestGraphs(DType::kBF16);
  tests.push_back(DecoderLayer(40, 300, 512));
  for (const TestGraph& test : tests) {
    ASSERT_OK_AND_ASSIGN(const Device full, Open({}, test.graph.chips, 3));
    ASSERT_OK_AND_ASSIGN(const Device timed, Open({{"timing_only", "1"}}, test.graph.chips));
    ASSERT_OK(RunGraph(full, test.graph, test.parameters));
    ASSERT_OK_AND_ASSIGN(const TensorMap outputs, RunGraph(timed, test.graph, test.parameters));
    EXPECT_GT(full.ReadCounters().at("cycles"), 0);
    EXPECT_EQ(timed.ReadCounters(), full.ReadCounters());
    EXPECT_THAT(outputs.at(test.graph.outputs[0].name).ToFloats(), testing::Each(0));
  }
}

TEST(DeviceTest, TimesWeightsThatTheHostCouldNotHold) {
  const int64_t side = 1 << 19;
  ASSERT_OK_AND_ASSIGN(const Device device, Open({{"timing_only", "1"},
                                                  {"hazard_check", "0"},
                                                  {"spec", "tpu-v6e"},
                                                  {"spec.dram.bytes", "1000000000000"}}));
  ASSERT_OK_AND_ASSIGN(const Executable executable, device.Compile(GemmGraph(1, side, side)));
  std::vector<Buffer> buffers;
  for (const int64_t size : {2 * side, 2 * side * side, 2 * side}) {
    ASSERT_OK_AND_ASSIGN(buffers.emplace_back(), device.CreateBuffer({.size = size}));
  }
  ASSERT_OK(executable.Execute(std::span(buffers).first(2), std::span(buffers).last(1)));
  EXPECT_EQ(device.ReadCounters().at("matrix_flops"), 2.0 * side * side);
}

TEST(DeviceTest, RefusesWhatDoesNotFit) {
  ASSERT_OK_AND_ASSIGN(const Device device, Open({{"spec.dram.bytes", "1000000"}}, 2));
  {
    ASSERT_OK_AND_ASSIGN(const Buffer held,
                         device.CreateBuffer({.size = 1200000, .sharded = true}));
    const absl::Status status = device.CreateBuffer({.size = 500000}).status();
    EXPECT_TRUE(absl::IsResourceExhausted(status));
    EXPECT_ERROR(status, "needs 1100000 bytes");
  }
  EXPECT_OK(device.CreateBuffer({.size = 1000000}));

  ASSERT_OK_AND_ASSIGN(const Graph graph, ParseGraph(R"(graph "wide" {
    %x = input() "x" : f32[100000]
    %y = softmax(%x) : f32[100000]
    %z = softmax(%y) "last" : f32[100000]
    output "z" = %z
  })"));
  EXPECT_ERROR(Open({{"spec.dram.bytes", "300000"}})->Compile(graph),
               "graph wide needs 400000 bytes");
  EXPECT_ERROR(Open({{"spec.scratchpad.bytes", "500000"}})->Compile(graph),
               "`scratchpad.bytes` is 500000");
  ASSERT_OK_AND_ASSIGN(const Device spilling,
                       Open({{"spec.dram.bytes", "700000"}, {"spec.shared_memory.bytes", "64"}}));
  ASSERT_OK_AND_ASSIGN(const Buffer input, spilling.CreateBuffer({.size = 400000}));
  EXPECT_ERROR(spilling.Compile(graph), "400000 bytes of graph wide's arena");
}

TEST(DeviceTest, RefusesUnknownSettingsAndReports) {
  EXPECT_ERROR(Open({{"turbo", "1"}}), "no setting \"turbo\"");
  EXPECT_ERROR(Open({{"profile", "maybe"}}), "must be 0 or 1");
  EXPECT_ERROR(Open({})->Report("html"), "profile=1");
  EXPECT_ERROR(Open({})->Report("pdf"), "no \"pdf\" report");
}

TEST(DeviceTest, LoadsAsALibraryBesideTheLinkedCopy) {
  ASSERT_OK_AND_ASSIGN(const Device linked, Open({}));
  ASSERT_OK_AND_ASSIGN(const Plugin plugin, Plugin::Load("simulator/libnpukit_sim.so"));
  ASSERT_OK_AND_ASSIGN(const Device loaded, Device::Open(plugin));
  const TestGraph test = DecoderLayer(3, 20, 32);
  ASSERT_OK_AND_ASSIGN(const TensorMap expected, RunGraph(linked, test.graph, test.parameters));
  ASSERT_OK_AND_ASSIGN(const TensorMap actual, RunGraph(loaded, test.graph, test.parameters));
  const std::string& name = test.graph.outputs[0].name;
  EXPECT_EQ(actual.at(name).ToFloats(), expected.at(name).ToFloats());
  EXPECT_THAT(*loaded.Compile(test.graph)->Disassemble(), HasSubstr("matrix: matmul sums"));
}

TEST(DeviceTest, ReportsAddUp) {
  TestGraph test = DecoderLayer(16, 100, 128);
  for (Node& node : test.graph.nodes) {
    if (!node.is_parameter()) node.name = "layers.7.<" + node.name + ">";
  }
  ASSERT_OK_AND_ASSIGN(const Device device, Open({{"profile", "1"}, {"trace", "1"}}));
  ASSERT_OK(RunGraph(device, test.graph, test.parameters));
  const Counters counters = device.ReadCounters();

  ASSERT_OK_AND_ASSIGN(const Json profile, Json::Parse(*device.Report("profile")));
  EXPECT_EQ(profile["layers"].at(0)["name"].as_string(), "layers.7");
  for (const char* grouping : {"ops", "nodes", "layers"}) {
    double cycles = profile["launch_cycles"].as_double() + profile["transfer_cycles"].as_double();
    double bytes = 0;
    for (const Json& row : profile[grouping].items()) {
      cycles += row["cycles"].as_double();
      bytes += row["dram_bytes"].as_double();
    }
    EXPECT_NEAR(cycles, counters.at("cycles"), 1);
    EXPECT_EQ(bytes, counters.at("dram_bytes"));
  }
  EXPECT_THAT(*device.Report("table"), HasSubstr("layers.*.<linear> linear"));
  EXPECT_THAT(*device.Report("html"), HasSubstr("layers.*.&lt;linear&gt; linear"));

  ASSERT_OK_AND_ASSIGN(const Json trace, Json::Parse(*device.Report("trace")));
  std::map<int64_t, double> ends;
  int commands = 0;
  for (const Json& event : trace["traceEvents"].items()) {
    if (event["ph"].as_string() != "X") continue;
    double& end = ends[event["tid"].as_int()];
    EXPECT_GE(event["ts"].as_double(), end - 1e-6);
    end = event["ts"].as_double() + event["dur"].as_double();
    commands += event["args"].contains("command");
  }
  EXPECT_EQ(commands, counters.at("commands"));
}

}  // namespace
}  // namespace npukit::sim
