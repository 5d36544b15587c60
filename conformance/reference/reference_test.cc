// Every expected value here is worked out from docs/ops.md.
#include <cmath>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "sdk/base/testing.h"
#include "sdk/device/device.h"
#include "sdk/ir/text.h"

namespace npukit {
namespace {

using Floats = std::vector<float>;
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// Runs a graph whose parameters take `values` in order, and gives the value named %y.
absl::StatusOr<Floats> Compute(const std::string& body, const std::vector<Floats>& values,
                               const DeviceOptions& options = {}) {
  NPUKIT_ASSIGN_OR_RETURN(Plugin plugin,
                          Plugin::Load("conformance/reference/libnpukit_reference.so"));
  plugin.options = options;
  NPUKIT_ASSIGN_OR_RETURN(const Device device, Device::Open(plugin));
  NPUKIT_ASSIGN_OR_RETURN(
      const Graph graph, ParseGraph(absl::StrCat("graph \"g\" chips=", device.chips(), " {\n", body,
                                                 "\noutput \"y\" = %y\n}")));
  TensorMap parameters;
  for (const ValueId id : graph.Parameters()) {
    const TensorType type = graph.BufferType(id);
    const Floats& given = values.at(parameters.size());
    parameters[graph.nodes[id].name] = Tensor::FromFloats(type.shape, given).As(type.dtype);
  }
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap results, RunGraph(device, graph, parameters));
  return results.at("y").ToFloats();
}

// A graph that applies `node` to inputs %a, %b and so on.
std::string OneOp(const std::vector<std::string>& types, const std::string& node) {
  std::string body;
  for (size_t i = 0; i < types.size(); ++i) {
    const std::string name(1, 'a' + i);
    absl::StrAppend(&body, "%", name, " = input() \"", name, "\" : ", types[i], "\n");
  }
  return absl::StrCat(body, "%y = ", node);
}

void ExpectValues(const absl::StatusOr<Floats>& actual, const Floats& expected) {
  ASSERT_OK(actual);
  EXPECT_THAT(*actual, testing::Pointwise(testing::NanSensitiveFloatNear(1e-6), expected));
}

TEST(ReferenceTest, ComputesEachOp) {
  struct Example {
    std::vector<std::string> types;
    std::string node;
    std::vector<Floats> operands;
    Floats expected;
  };
  const Floats six = {1, 2, 3, 4, 5, 6};
  const float ln3 = std::log(3.0F);
  // clang-format off
  const std::vector<Example> examples = {
      {{"f32[2,3]"}, "transpose(%a) {perm=[1,0]} : f32[3,2]", {six}, {1, 4, 2, 5, 3, 6}},
      {{"f32[2,3]"}, "slice(%a) {axis=1, start=1, size=2} : f32[2,2]", {six}, {2, 3, 5, 6}},
      {{"i32[2,1]", "i32[2,1]"}, "concat(%a, %b) {axis=1} : i32[2,2]", {{1, 2}, {3, 4}}, {1, 3, 2, 4}},
      {{"f16[2]"}, "pad(%a) {before=1, after=2} : f16[5]", {{1, 2}}, {0, 1, 2, 0, 0}},
      {{"bf16[3,1]", "i32[4]"}, "gather(%a, %b) : bf16[4,1]", {{kNan, 2, 3}, {2, -1, 3, 1}}, {3, 0, 0, 2}},
      {{"f32[2]"}, "cast(%a) : bf16[2]", {{257, 259}}, {256, 260}},
      {{"f32[2,1]", "bf16[2]"}, "sub(%a, %b) : f32[2,2]", {{5, 7}, {1, 2}}, {4, 3, 6, 5}},
      {{"f32[2]"}, "affine(%a) {scale=2.0, shift=0.5} : f32[2]", {{1, 2}}, {2.5, 4.5}},
      {{"f32[1]"}, "activation(%a) {activation=\"gelu\"} : f32[1]", {{1}}, {0.8413447}},
      {{"f32[1]"}, "activation(%a) {activation=\"gelu_tanh\"} : f32[1]", {{1}}, {0.8411920}},
      {{"f32[1]"}, "activation(%a) {activation=\"quick_gelu\"} : f32[1]", {{1}}, {0.8457958}},
      {{"f32[1]", "f32[1]"}, "gated(%a, %b) {activation=\"silu\"} : f32[1]", {{ln3}, {2}}, {1.5F * ln3}},
      {{"f32[2,3]"}, "mean(%a) : f32[3]", {six}, {2.5, 3.5, 4.5}},
      {{"f32[2]"}, "softmax(%a) : f32[2]", {{0, ln3}}, {0.25, 0.75}},
      {{"f32[2]", "f32[2]"}, "rms_norm(%a, %b) {epsilon=11.0} : f32[2]", {{1, 3}, {2, 4}}, {0.5, 3}},
      {{"f32[2]", "f32[2]"}, "layer_norm(%a, %b, %b) {epsilon=3.0} : f32[2]", {{1, 3}, {2, 4}}, {1, 6}},
      {{"f32[3]", "bf16[2,3]", "f32[2]"}, "linear(%a, %b, %c, %c) {activation=\"relu\"} : f32[2]",
       {{1, 0, -1}, six, {1, 5}}, {1, 8}},
      {{"f32[4]", "u8[1,2]", "f32[1,2]"}, "quantized_linear(%a, %b, _, _, %c) : f32[1]",
       {{1, 10, 100, 1000}, {0xA9, 0x7B}, {1, 2}}, {1 + 20 + 600 - 2000}},
      {{"f32[2]", "u8[1,2]", "f32[1,1]", "u8[1,1]"}, "quantized_linear(%a, %b, _, _, %c, %d) {bits=8} : f32[1]",
       {{1, 10}, {200, 1}, {0.5}, {2}}, {99 - 5}},
      {{"f32[1,2]", "f32[2,3]"}, "matmul(%a, %b) : f32[1,3]", {{1, 10}, six}, {41, 52, 63}},
      {{"i32[1,1]", "f32[1,1]"}, "rope_table(%a, %b) {scale=2.0} : f32[1,1,2,1]", {{4}, {0.25}}, {1.0806046, 1.6829420}},
      {{"f32[1,1,1,5]", "f32[1,1,2,2]"}, "rope(%a, %b) : f32[1,1,1,5]", {{1, 2, 3, 4, 5}, {0, 1, 1, 0}}, {-3, 2, 1, 4, 5}},
      {{"f32[1,3,1,1]", "f32[1,3,1,1]", "f32[1,3,1,1]", "i32[1,3,2]"}, "attention(%a, %b, %c, %d) : f32[1,3,1,1]",
       {{1, 1, 1}, {0, ln3, 0}, {4, 8, kNan}, {-5, 2, 1, 9, 2, 2}}, {7, kNan, 0}},
      {{"f32[1,1,4,1]", "f32[1,1,2,1]"}, "attention(%a, %b, %b) : f32[1,1,4,1]", {{1, 1, 1, 1}, {5, 6}}, {5, 5, 6, 6}},
  };
  // clang-format on
  for (const Example& example : examples) {
    SCOPED_TRACE(example.node);
    ExpectValues(Compute(OneOp(example.types, example.node), example.operands), example.expected);
  }
}

TEST(ReferenceTest, RoundsIntermediatesOnlyWhenAsked) {
  const std::string body = R"(%a = input() "a" : f32[1]
    %b = cast(%a) : bf16[1]
    %c = reshape(%b) {shape=[1]} : bf16[1]
    %y = cast(%c) : f32[1])";
  ExpectValues(Compute(body, {{257}}), {257});
  ExpectValues(Compute(body, {{257}}, {.settings = {{"round", "1"}}}), {256});
  EXPECT_ERROR(Compute(body, {{257}}, {.settings = {{"rond", "1"}}}), "no setting rond");
}

TEST(ReferenceTest, ACastThereAndBackRounds) {
  const std::string body = R"(%a = input() "a" : f32[1]
    %b = cast(%a) : bf16[1]
    %y = cast(%b) : f32[1])";
  ExpectValues(Compute(body, {{257}}), {256});
}

// With 9 bits, 1025 is a tie that goes to 1024. The difference itself needs no rounding.
TEST(ReferenceTest, ReadsWeightsInTheBitsThatADeviceDeclares) {
  const std::string body = R"(%a = weight() "a" : f16[1]
    %b = input() "b" : f16[1]
    %y = sub(%a, %b) : f16[1])";
  ExpectValues(Compute(body, {{1025}, {1000}}, {.settings = {{"numerics", "f16_bits=9"}}}), {24});
}

// Writes two tokens to three blocks of two, and averages a span through a ring of two blocks.
absl::StatusOr<Floats> WriteAndAverage(const Floats& slots, const Floats& span,
                                       const Floats& table) {
  return Compute(R"(%pool = state() "pool" : f32[3,1,2,1]
    %x = input() "x" : f32[1,2,1,1]
    %slots = input() "slots" : i32[1,2]
    %q = input() "q" : f32[1,1,1,1]
    %spans = input() "spans" : i32[1,1,2]
    %table = input() "table" : i32[1,2]
    %new = kv_write(%pool, %x, %slots) : f32[3,1,2,1]
    %y = paged_attention(%q, %new, %new, %spans, _, %table) : f32[1,1,1,1])",
                 {{1, 2, kNan, kNan, 5, 6}, {10, 20}, slots, {0}, span, table});
}

TEST(ReferenceTest, FollowsBlockTablesAroundTheRing) {
  ExpectValues(WriteAndAverage({4, -1}, {3, 5}, {2, 0}), {(2 + 10) / 2.0});
  ExpectValues(WriteAndAverage({6, 6}, {0, 2}, {0, -1}), {1.5});
  ExpectValues(WriteAndAverage({0, 1}, {-1, -1}, {-1, -1}), {0});
}

TEST(ReferenceTest, ReportsValuesThatBreakTheSpecification) {
  EXPECT_ERROR(WriteAndAverage({1, 1}, {0, 1}, {0, 2}), "two tokens name slot 1");
  EXPECT_ERROR(WriteAndAverage({0, 1}, {-1, 1}, {0, 2}), "starts before 0");
  EXPECT_ERROR(WriteAndAverage({0, 1}, {0, 5}, {0, 2}), "holds 4 keys");
  EXPECT_ERROR(WriteAndAverage({0, 1}, {0, 3}, {0, -1}), "key 2 lies in block -1");
}

TEST(ReferenceTest, RunsEveryChip) {
  const auto on_two_chips = [](const std::string& node) {
    return Compute("%w = weight() {sharded=1} \"w\" : f32[2,1]\n%y = " + node, {{1, 2, 10, 20}},
                   {.chip_ids = {0, 1}});
  };
  ExpectValues(on_two_chips("all_reduce(%w) : f32[2,1]"), {11, 22});
  ExpectValues(on_two_chips("all_gather(%w) {chips=2} : f32[2,2]"), {1, 10, 2, 20});
  EXPECT_ERROR(on_two_chips("cast(%w) : f32[2,1]"), "differs between chips");
}

}  // namespace
}  // namespace npukit
