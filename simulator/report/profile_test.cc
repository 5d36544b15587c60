#include "simulator/report/profile.h"

#include "sdk/base/json.h"
#include "sdk/base/testing.h"
#include "simulator/report/test_device.h"

namespace npukit::sim {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

auto Named(const std::string& name) { return Field(&ProfileRow::name, name); }

class ProfileTest : public testing::Test {
 protected:
  ProfileTest() { device_.Execute(ThreeKernels("graph")); }

  std::vector<ProfileRow> Rows(Grouping grouping) const {
    return GroupRows(RoundSpec(), device_.profiler.programs(), grouping);
  }

  TestDevice device_;
};

TEST_F(ProfileTest, GroupsByOpNodeAndLayer) {
  EXPECT_THAT(Rows(Grouping::kOp), ElementsAre(Named("linear"), Named("rms_norm")));
  EXPECT_THAT(Rows(Grouping::kLayer),
              ElementsAre(Named("layers.0"), Named("layers.1"), Named("norm")));
  const std::vector<ProfileRow> nodes = Rows(Grouping::kNode);
  ASSERT_THAT(nodes, ElementsAre(Named("layers.*.<up> linear"), Named("norm rms_norm")));
  EXPECT_EQ(nodes[0].activity.cycles, 3000);
  EXPECT_EQ(nodes[0].peak_scratchpad_bytes, 700);
}

TEST_F(ProfileTest, NamesTheBusiestResourceOrLatency) {
  const std::vector<ProfileRow> rows = Rows(Grouping::kLayer);
  EXPECT_EQ(rows[0].bound, "dram");
  EXPECT_THAT(rows[0].busy, ElementsAre(0, 0, 0.8, 0, 0));
  EXPECT_EQ(rows[1].bound, "matrix");
  EXPECT_EQ(rows[1].flops_per_cycle, 180);
  EXPECT_EQ(rows[2].bound, "latency");
}

TEST_F(ProfileTest, WorkThatWasHiddenBehindOtherRowsIsNeverMoreThanAllOfTheTime) {
  std::vector<ProgramRecord> programs = device_.profiler.programs();
  programs[0].kernels[0].cycles = 10;
  EXPECT_THAT(GroupRows(RoundSpec(), programs, Grouping::kLayer)[0].busy,
              ElementsAre(0, 0, 1, 0, 0));
}

TEST_F(ProfileTest, JsonAndTableGiveTheSameFigures) {
  ASSERT_OK_AND_ASSIGN(const Json json, Json::Parse(ProfileJson(device_.profiler)));
  EXPECT_EQ(json["counters"]["cycles"].as_double(), 4500);
  EXPECT_EQ(json["launch_cycles"].as_double(), 500);
  EXPECT_EQ(json["graphs"].at(0)["ops"].at(0)["utilisation"]["matrix"].as_double(), 0.6);
  const std::string table = ProfileTable(device_.profiler);
  EXPECT_THAT(table, HasSubstr("4.5 us, 4500 cycles; launches take 500 ns"));
  EXPECT_THAT(table, HasSubstr("360 kFLOP, 40.0% of peak"));
  EXPECT_THAT(table, HasSubstr("graph: 1 execution of 4 us"));
  EXPECT_THAT(table, testing::ContainsRegex("<up> linear +3000 +75.0% +60.0%"));
}

TEST(LayerOfTest, EndsAtTheFirstPartThatIsANumber) {
  EXPECT_EQ(LayerOf("encoder.layers.12.experts.3.up"), "encoder.layers.12");
  EXPECT_EQ(LayerOf("conv1.weight"), "");
}

TEST(WithPrefixTest, KeepsThreeDigits) {
  EXPECT_EQ(WithPrefix(0, "B"), "0 B");
  EXPECT_EQ(WithPrefix(0.001234, "s"), "1.23 ms");
  EXPECT_EQ(WithPrefix(999.4, "B"), "999 B");
  EXPECT_EQ(WithPrefix(999.6, "B"), "1 kB");
}

}  // namespace
}  // namespace npukit::sim
