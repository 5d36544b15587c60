// The conformance suite judges the simulator against the reference. These tests show that values
// do not depend on how a spec tiles the work, or on the host.
#include <cmath>
#include <map>
#include <string>

#include "hwy/targets.h"
#include "sdk/base/testing.h"
#include "simulator/plugin.h"
#include "simulator/test_graphs.h"

namespace npukit::sim {
namespace {

using Overrides = std::map<std::string, std::string>;

absl::StatusOr<TensorMap> RunOn(Plugin plugin, const TestGraph& test, int threads = 2) {
  plugin.options.host_threads = threads;
  for (int chip = 1; chip < test.graph.chips; ++chip) plugin.options.chip_ids.push_back(chip);
  NPUKIT_ASSIGN_OR_RETURN(const Device device, Device::Open(plugin));
  return RunGraph(device, test.graph, test.parameters);
}

Plugin Checked(const std::string& preset, const Overrides& overrides = {}) {
  Plugin plugin = SimulatorPlugin(preset);
  plugin.options.settings["hazard_check"] = "1";
  for (const auto& [field, value] : overrides) plugin.options.settings["spec." + field] = value;
  return plugin;
}

// Every op is cut along every axis, and values spill from shared memory.
Plugin Cramped() {
  return Checked("atom", {{"cores", "3"},
                          {"matrix.rows", "6"},
                          {"matrix.columns", "10"},
                          {"vector.lanes", "4"},
                          {"scratchpad.bytes", "12000"},
                          {"shared_memory.bytes", "40000"},
                          {"shared_memory.stage_operands", "true"}});
}

// The tolerance is for fp32 sums in another order, relative to the largest finite value.
void ExpectClose(const TensorMap& actual, const TensorMap& expected, double tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  for (const auto& [name, tensor] : expected) {
    const std::vector<float> want = tensor.ToFloats();
    const std::vector<float> got = actual.at(name).ToFloats();
    float scale = 0;
    for (const float value : want)
      scale = std::isfinite(value) ? std::max(scale, std::abs(value)) : scale;
    for (size_t i = 0; i < want.size(); ++i) {
      if (got[i] == want[i] || (std::isnan(got[i]) && std::isnan(want[i]))) continue;
      if (std::abs(got[i] - want[i]) <= tolerance * scale) continue;
      ADD_FAILURE() << name << "[" << i << "] is " << got[i] << ", not " << want[i];
      break;
    }
  }
}

TEST(ValuesTest, DoNotDependOnTheSpec) {
  for (const DType dtype : {DType::kF32, DType::kBF16, DType::kF16}) {
    for (const TestGraph& test : TestGraphs(dtype)) {
      SCOPED_TRACE(absl::StrCat(test.graph.name, " ", NameOf(dtype)));
      ASSERT_OK_AND_ASSIGN(const TensorMap expected, RunOn(Cramped(), test));
      for (const std::string& preset : SimulatorPresets()) {
        ASSERT_OK_AND_ASSIGN(const TensorMap actual, RunOn(Checked(preset), test));
        ExpectClose(actual, expected, 2e-6);
      }
    }
  }
}

// A chip with cores to spare and a compiler with habits, against one core that shares nothing.
TEST(ValuesTest, SurviveSplitsMulticastsAndSpills) {
  const Plugin crowded = Checked("atom", {{"cores", "24"},
                                          {"matrix.rows", "8"},
                                          {"matrix.columns", "8"},
                                          {"vector.lanes", "4"},
                                          {"scratchpad.bytes", "20000"},
                                          {"shared_memory.bytes", "3000"},
                                          {"interconnect.bytes_per_cycle", "64"},
                                          {"compiler.spills_scores", "true"},
                                          {"compiler.score_block", "8"},
                                          {"compiler.two_pass_norms", "true"},
                                          {"compiler.repeats_row_products", "true"},
                                          {"compiler.expert_block", "6"},
                                          {"attention.query_block", "2"},
                                          {"attention.setup_cycles", "100"}});
  std::vector<TestGraph> tests = TestGraphs(DType::kF32);
  tests.push_back(SharedWork());
  for (const TestGraph& test : tests) {
    SCOPED_TRACE(test.graph.name);
    ASSERT_OK_AND_ASSIGN(const TensorMap expected, RunOn(Checked("atom", {{"cores", "1"}}), test));
    ASSERT_OK_AND_ASSIGN(const TensorMap actual, RunOn(crowded, test));
    ExpectClose(actual, expected, 2e-6);
  }
  ASSERT_OK_AND_ASSIGN(const Device device, Device::Open(crowded));
  ASSERT_OK_AND_ASSIGN(const Executable executable, device.Compile(tests.back().graph));
  ASSERT_OK_AND_ASSIGN(const std::string listing, executable.Disassemble());
  for (const char* sign : {" multicast", "softmax_merge", "tile spilled", "vector: moments"})
    EXPECT_THAT(listing, testing::HasSubstr(sign));
  for (const char* op : {"linear", "quantized_linear", "matmul"}) {
    EXPECT_THAT(listing, testing::ContainsRegex(absl::StrCat(
                             ": ", op, " [^\n]*\n(  tile [^\n]*\n)*  tile part[0-9]")));
  }
}

TEST(ValuesTest, DoNotDependOnTheInstructionSet) {
  for (const DType dtype : {DType::kBF16, DType::kF16}) {
    for (const TestGraph& test : TestGraphs(dtype)) {
      ASSERT_OK_AND_ASSIGN(const TensorMap expected, RunOn(SimulatorPlugin(), test));
      for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
        SCOPED_TRACE(absl::StrCat(test.graph.name, " ", hwy::TargetName(target)));
        hwy::SetSupportedTargetsForTest(target);
        const absl::StatusOr<TensorMap> actual = RunOn(SimulatorPlugin(), test);
        hwy::SetSupportedTargetsForTest(0);
        ASSERT_OK(actual);
        ExpectClose(*actual, expected, 2e-6);
      }
    }
  }
}

TEST(ValuesTest, AreBitIdenticalOnAnyNumberOfThreads) {
  std::vector<TestGraph> tests = TestGraphs(DType::kF32);
  tests.push_back(DecoderLayer(128, 300, 512));
  for (const TestGraph& test : tests) {
    for (const std::string cores : {"1", "8"}) {
      const Plugin plugin = Checked("atom", {{"cores", cores}});
      ASSERT_OK_AND_ASSIGN(const TensorMap expected, RunOn(plugin, test, 1));
      for (const int threads : {2, 13}) {
        ASSERT_OK_AND_ASSIGN(const TensorMap actual, RunOn(plugin, test, threads));
        ExpectClose(actual, expected, 0);
      }
    }
  }
}

}  // namespace
}  // namespace npukit::sim
