// A spec's numerics and limits, through the whole device. The kernels' tests have the arithmetic.
#include "sdk/device/numerics.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "sdk/base/testing.h"
#include "sdk/ir/text.h"
#include "simulator/plugin.h"
#include "simulator/test_graphs.h"

namespace npukit::sim {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::FloatNear;
using Floats = std::vector<float>;
using Settings = std::map<std::string, std::string>;

absl::StatusOr<Device> Open(const Settings& settings, int chips = 1, int threads = 1) {
  Plugin plugin = SimulatorPlugin();
  plugin.options.host_threads = threads;
  for (const auto& [key, value] : settings) plugin.options.settings[key] = value;
  for (int chip = 1; chip < chips; ++chip) plugin.options.chip_ids.push_back(chip);
  return Device::Open(plugin);
}

// Runs `nodes`, whose last is %y, on inputs named as their values. The scratchpad is so small that
// long sums take several commands.
Floats Evaluate(const std::string& numerics, const TensorMap& inputs, const std::string& nodes,
                const std::string& cores = "1") {
  std::string text = "graph \"test\" {\n";
  for (const auto& [name, tensor] : inputs) {
    absl::StrAppend(&text, "%", name, " = input() \"", name, "\" : ", ToString(tensor.type()),
                    "\n");
  }
  const absl::StatusOr<Graph> graph = ParseGraph(text + nodes + "\noutput \"y\" = %y }");
  CHECK_OK(graph);
  const absl::StatusOr<Device> device = Open({{"spec.numerics", numerics},
                                              {"spec.cores", cores},
                                              {"spec.matrix.rows", "6"},
                                              {"spec.matrix.columns", "10"},
                                              {"spec.scratchpad.bytes", "6000"}});
  CHECK_OK(device);
  const absl::StatusOr<TensorMap> outputs = RunGraph(*device, *graph, inputs);
  CHECK_OK(outputs);
  return outputs->at("y").ToFloats();
}

Tensor Filled(const Shape& shape, float value) {
  return Tensor::FromFloats(shape, Floats(NumElements(shape), value));
}

TEST(NumericsTest, DeclaresTheSpecsUnlessToldNotTo) {
  Settings settings = {{"spec.numerics", "operand_bits=7"}, {"spec.limits", "depth=8191"}};
  ASSERT_OK_AND_ASSIGN(const Device declaring, Open(settings));
  EXPECT_EQ(declaring.info().numerics, "operand_bits=7");
  EXPECT_EQ(declaring.info().limits, "depth=8191");
  EXPECT_ERROR(declaring.Compile(GemmGraph(1, 8192, 1)), "depth");
  EXPECT_NE(declaring.info().firmware_version, Open({})->info().firmware_version);

  settings["declare"] = "0";
  ASSERT_OK_AND_ASSIGN(const Device silent, Open(settings));
  EXPECT_EQ(silent.info().numerics + silent.info().limits, "");
  EXPECT_OK(silent.Compile(GemmGraph(1, 8192, 1)));
}

TEST(NumericsTest, ChangeNoCounterAndDependOnNoThread) {
  std::vector<TestGraph> tests = TestGraphs(DType::kF16);
  tests.push_back(DecoderLayer(40, 300, 512));
  const Settings coarsest = {{"spec.numerics", Numerics::Coarsest()}};
  for (const TestGraph& test : tests) {
    SCOPED_TRACE(test.graph.name);
    ASSERT_OK_AND_ASSIGN(const Device exact, Open({}, test.graph.chips));
    ASSERT_OK_AND_ASSIGN(const Device one, Open(coarsest, test.graph.chips));
    ASSERT_OK_AND_ASSIGN(const Device many, Open(coarsest, test.graph.chips, 5));
    ASSERT_OK(RunGraph(exact, test.graph, test.parameters));
    ASSERT_OK_AND_ASSIGN(const TensorMap expected, RunGraph(one, test.graph, test.parameters));
    ASSERT_OK_AND_ASSIGN(const TensorMap actual, RunGraph(many, test.graph, test.parameters));
    EXPECT_EQ(one.ReadCounters(), exact.ReadCounters());
    for (const auto& [name, tensor] : expected)
      EXPECT_TRUE(std::ranges::equal(actual.at(name).bytes(), tensor.bytes())) << name;
  }
}

TEST(NumericsTest, OpsRoundOperandsAndResultsButMovesDoNot) {
  const Floats values = {1 + 0x1p-10f, 0x1p-15f};
  const TensorMap x = {{"x", Tensor::FromFloats({2}, values).As(DType::kF16)}};
  const std::string narrow = "f16_bits=9 subnormals=flush";
  EXPECT_THAT(Evaluate(narrow, x, "%y = add(%x, %x) : f32[2]"), ElementsAre(2, 0));
  EXPECT_EQ(Evaluate(narrow, x, "%y = slice(%x) {size=2} : f16[2]"), values);
  EXPECT_THAT(Evaluate(narrow, {{"x", Tensor::FromFloats({2}, values)}}, "%y = cast(%x) : f16[2]"),
              ElementsAre(1, 0));
}

// With 7 bits the step is 8 from 1024 on, so that groups of 7 add nothing. Below, truncation to
// steps of 2 and 4 only slows the sum. Rounding at the end of each command would stall it sooner.
TEST(NumericsTest, AnAccumulatorSpansTheCommandsOfASum) {
  const TensorMap ones = {{"x", Filled({1, 3000}, 1)}};
  const std::string product = "%y = linear(%x, %x) : f32[1,1]";
  EXPECT_THAT(Evaluate("accumulator_bits=7 accumulate_every=7", ones, product), Each(1024));
  // 1000 and 2000 are exact, and 3000 lies between 2992 and 3008.
  EXPECT_THAT(Evaluate("accumulator_bits=7 accumulate_every=1000", ones, product), Each(2992));
}

// Each half of the 3000 products stalls at 1024, and the halves are added in fp32.
TEST(NumericsTest, CoresThatShareASumHaveAnAccumulatorEach) {
  EXPECT_THAT(Evaluate("accumulator_bits=7 accumulate_every=4", {{"x", Filled({1, 3000}, 1)}},
                       "%y = linear(%x, %x) : f32[1,1]", "2"),
              Each(2048));
}

// Equal scores give every key the weight 1, so the result is the sum of the values over their
// count.
TEST(NumericsTest, AttentionAccumulatesOverEachSpan) {
  const std::vector<int32_t> spans = {0, 1000, 30, 541, 5, 5};
  const TensorMap inputs = {{"q", Filled({1, 3, 1, 1}, 0)},
                            {"v", Filled({1, 1000, 1, 1}, 1)},
                            {"spans", Tensor::FromInts({1, 3, 2}, spans)}};
  const std::string attention = "%y = attention(%q, %v, %v, %spans) : f32[1,3,1,1]";
  EXPECT_THAT(Evaluate("accumulator_bits=7 accumulate_every=2", inputs, attention),
              ElementsAre(FloatNear(512. / 1000, 1e-6), FloatNear(510. / 511, 1e-6), 0));
}

TEST(NumericsTest, AKeyOutsideTheSpanSetsNoExponent) {
  const std::vector<int32_t> spans = {1, 3};
  const TensorMap inputs = {{"q", Filled({1, 1, 1, 1}, 0)},
                            {"v", Tensor::FromFloats({1, 4, 1, 1}, Floats{NAN, 16, 0.75, 1e30})},
                            {"spans", Tensor::FromInts({1, 1, 2}, spans)}};
  // Beside 16, 0.75 rounds to 1.
  EXPECT_THAT(Evaluate("operand_bits=4 block_size=4 nan=none", inputs,
                       "%y = attention(%q, %v, %v, %spans) : f32[1,1,1,1]"),
              Each(8.5));
}

TEST(NumericsTest, ARangeClampsUnaryButNotTheStepsOfOtherOps) {
  const TensorMap inputs = {
      {"x", Filled({1}, 100)}, {"one", Filled({1}, 1)}, {"zero", Filled({1}, 0)}};
  const std::string range = "sqrt_range=0.25:4";
  EXPECT_THAT(Evaluate(range, inputs, "%y = unary(%x) {function=\"sqrt\"} : f32[1]"), Each(2));
  EXPECT_THAT(Evaluate(range, inputs, "%y = batch_norm(%x, %one, %zero, %zero, %x) : f32[1]"),
              Each(FloatNear(10, 1e-4)));
}

// An error of 2^-5 gives 2^x knots at 0, 0.5 and 1, and the root knots at 1, 1.75, 2.5, 3.25 and 4.
TEST(NumericsTest, SoftmaxAndNormsUseTheTables) {
  const float quarter = std::log(2.f) / 4;
  const float weight = (std::sqrt(0.5f) + 1) / 2;
  EXPECT_THAT(Evaluate("exp_error=0.03125", {{"x", Tensor::FromFloats({2}, Floats{quarter, 0})}},
                       "%y = softmax(%x) : f32[2]"),
              ElementsAre(FloatNear(1 / (1 + weight), 1e-6), testing::_));
  const float root = 1 + (std::sqrt(1.75f) - 1) * (1.25f * 1.25f - 1) / 0.75f;
  EXPECT_THAT(Evaluate("sqrt_error=0.03125", {{"x", Filled({1}, 1.25)}, {"one", Filled({1}, 1)}},
                       "%y = rms_norm(%x, %one) : f32[1]"),
              Each(FloatNear(1.25f / root, 1e-4)));
}

}  // namespace
}  // namespace npukit::sim
