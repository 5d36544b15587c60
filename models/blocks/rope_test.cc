#include "models/blocks/rope.h"

#include <cmath>

#include "models/blocks/testing.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

using testing::ElementsAre;
using testing::FloatEq;

// With 4 pairs and a base of 16, the plain frequencies are 1, 1/2, 1/4 and 1/8.
Rope Read(std::string_view config, RopeDefaults defaults = {}) {
  const Settings settings(Json::Parse(config).value(), "config.json");
  if (defaults.head_dim == 0) defaults.head_dim = 8;
  defaults.max_positions = 64;
  defaults.theta = 16;
  Rope rope = ReadRope(settings, defaults);
  EXPECT_OK(settings.status());
  return rope;
}

constexpr std::string_view kLongRope = R"({"rope_scaling": {"type": "longrope",
    "original_max_position_embeddings": 4, "short_factor": [1, 1, 1, 2], "long_factor": [2, 4, 8, 8]}})";

class RopeTest : public BlockTest {
 protected:
  ValueId Table(const Rope& rope, int64_t max_length) {
    return BuildRopeTable(net_, rope, {"rope", 2, max_length},
                          [&](int64_t axis) { return net_.Indices(std::to_string(axis), {2, 3}); });
  }
};

TEST_F(RopeTest, FrequenciesFallByPowersOfTheBase) {
  EXPECT_THAT(Read("{}").Frequencies(1), ElementsAre(1, 0.5, 0.25, 0.125));
  EXPECT_THAT(Read(R"({"partial_rotary_factor": 0.5})", {.partial = true}).Frequencies(1),
              ElementsAre(1, 0.25));
  EXPECT_THAT(Read(R"({"rope_parameters": {"rope_type": "linear", "factor": 2}})").Frequencies(1),
              ElementsAre(0.5, 0.25, 0.125, 0.0625));
}

TEST_F(RopeTest, DynamicRopeRaisesTheBasePastTheContext) {
  const Rope rope = Read(R"({"rope_scaling": {"type": "dynamic", "factor": 7}})");
  EXPECT_EQ(rope.Frequencies(64), Read("{}").Frequencies(64));
  // At twice the context the base is 16 * (7 * 2 - 6)^(8/6) = 256.
  EXPECT_THAT(rope.Frequencies(128),
              ElementsAre(1, FloatEq(0.25), FloatEq(0.0625), FloatEq(0.015625)));
}

TEST_F(RopeTest, LongRopeSwitchesJustPastTheOriginalContext) {
  const Rope rope = Read(kLongRope);
  EXPECT_DOUBLE_EQ(rope.scale, std::sqrt(1 + std::log(64 / 4) / std::log(4)));
  EXPECT_EQ(net_.type(Table(rope, 6)).shape, Shape({2, 3, 2, 4}));
  EXPECT_THAT(ValuesOf("rope").ToFloats(),
              ElementsAre(1, 0.5, 0.25, 0.0625, 0.5, 0.125, 0.03125, 0.015625));
  EXPECT_THAT(ValuesOf("rope.is_long").ToInts(), ElementsAre(0, 0, 0, 0, 0, 1, 1));
}

TEST_F(RopeTest, AGraphWithinTheOriginalContextNeedsNoLengths) {
  Table(Read(kLongRope), 4);
  EXPECT_THAT(ValuesOf("rope").ToFloats(), ElementsAre(1, 0.5, 0.25, 0.0625));
  EXPECT_EQ(ShapeOf("rope_lengths"), Shape());
}

TEST_F(RopeTest, AFamilysOwnOriginalContextWinsOverANestedOne) {
  EXPECT_EQ(Read(kLongRope, {.longrope_positions = 32}).StaticLength(), 32);
}

TEST_F(RopeTest, AxesTakeSectionsOrTurns) {
  EXPECT_THAT(Read("{}", {.head_dim = 16, .sections = {5, 2, 1}}).axis_of,
              ElementsAre(0, 0, 0, 0, 0, 1, 1, 2));
  const Rope rope = Read("{}", {.head_dim = 16, .sections = {5, 2, 1}, .interleaved = true});
  EXPECT_THAT(rope.axis_of, ElementsAre(0, 1, 2, 0, 1, 0, 0, 0));
  EXPECT_EQ(net_.type(Table(rope, 64)).shape, Shape({2, 3, 2, 8}));
  EXPECT_THAT(ValuesOf("rope.axis.1").ToFloats(), ElementsAre(0, 1, 0, 0, 1, 0, 0, 0));
}

}  // namespace
}  // namespace npukit
