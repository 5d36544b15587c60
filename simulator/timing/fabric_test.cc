#include "simulator/timing/fabric.h"

#include <string>

#include "sdk/base/testing.h"
#include "simulator/spec/presets.h"

namespace npukit::sim {
namespace {

// A link moves 100 bytes a cycle, and a hop takes 1,000 cycles.
Spec SpecOf(const std::string& topology, SpecOverrides more = {}) {
  more.insert({{"clock_mhz", "1000"},
               {"link.gigabytes_per_second", "100"},
               {"link.latency_ns", "1000"},
               {"fabric.topology", topology}});
  return LoadSpec("atom", more)->spec;
}

double AllReduceCycles(const Spec& spec, int chips, double bytes) {
  const auto [scatter, gather] = PlanAllReduce(spec, chips, bytes);
  return scatter.latency + gather.latency + bytes * (scatter.cycles + gather.cycles);
}

TEST(FabricTest, ALargeSumTakesTwoLapsOverAllLinks) {
  constexpr double kOneLink = 2 * 63e6 / 100;
  EXPECT_NEAR(AllReduceCycles(SpecOf("ONE_WAY_RING"), 64, 64e6), kOneLink + 2 * 63e3, 1);
  EXPECT_NEAR(AllReduceCycles(SpecOf("RING"), 64, 64e6), kOneLink / 2 + 2 * 32e3, 1);
  EXPECT_NEAR(AllReduceCycles(SpecOf("TORUS_2D"), 64, 64e6), kOneLink / 4 + 2 * 8e3, 1);
  EXPECT_NEAR(AllReduceCycles(SpecOf("TORUS_3D"), 64, 64e6), kOneLink / 6 + 2 * 6e3, 1);
  EXPECT_NEAR(AllReduceCycles(SpecOf("SWITCH"), 64, 64e6), kOneLink + 2e3, 1);
}

TEST(FabricTest, ASmallSumTakesOneLap) {
  EXPECT_NEAR(AllReduceCycles(SpecOf("SWITCH"), 8, 1000), 1000 + 7 * 1000 / 100.0, 1e-6);
}

TEST(FabricTest, APrimeNumberOfChipsFormsARing) {
  EXPECT_EQ(AllReduceCycles(SpecOf("TORUS_3D"), 7, 1e7), AllReduceCycles(SpecOf("RING"), 7, 1e7));
}

TEST(FabricTest, OnlyAChipsPartLeavesItsNode) {
  const Spec spec = SpecOf("SWITCH", {{"fabric.chips_per_node", "8"},
                                      {"fabric.network_gigabytes_per_second", "10"},
                                      {"fabric.network_latency_ns", "4000"}});
  EXPECT_NEAR(AllReduceCycles(spec, 32, 64e6), 2 * (56e6 / 100 + 6e6 / 10 + 5000), 1);
  EXPECT_EQ(AllReduceCycles(spec, 8, 64e6), AllReduceCycles(SpecOf("SWITCH"), 8, 64e6));
}

TEST(FabricTest, AnAllToAllPaysForEachHop) {
  // The distances in a ring of 8 are 0, 1, 2, 3, 4, 3, 2 and 1.
  EXPECT_DOUBLE_EQ(PlanAllToAll(SpecOf("RING"), 8).bytes, 2);
  EXPECT_DOUBLE_EQ(PlanAllToAll(SpecOf("SWITCH"), 8).bytes, 7.0 / 8);
}

}  // namespace
}  // namespace npukit::sim
