#include "simulator/timing/performance_counters.h"

#include "sdk/base/testing.h"

namespace npukit::sim {
namespace {

// Two chips. A cycle is 2 ns, in which DRAM moves 100 bytes and the host 10.
PerformanceCounters TwoChips() {
  return {.spec = {.clock_mhz = 500,
                   .cores = 4,
                   .launch_ns = 200,
                   .matrix = {.rows = 8, .columns = 8},
                   .interconnect = {.bytes_per_cycle = 1000},
                   .dram = {.gigabytes_per_second = 50, .latency_ns = 60},
                   .host = {.gigabytes_per_second = 5, .latency_ns = 40},
                   .energy = {.mac_pj = 3, .static_watts = 2, .static_watts_per_core = 1}},
          .chips = 2};
}

TEST(PerformanceCountersTest, TheClockAddsLaunchesExecutionsAndTransfers) {
  PerformanceCounters counters = TwoChips();
  counters.AddHostTransfer(1000);
  EXPECT_EQ(counters.cycles(), 20 + 100);
  counters.AddExecution({.kernels = {{.retired = 300}, {.retired = 700.4}}});
  EXPECT_EQ(counters.execute_cycles, 100 + 700);
  counters.AddCopy(1000);
  EXPECT_EQ(counters.cycles(), 120 + 800 + 30 + 2 * 10);
}

TEST(PerformanceCountersTest, WorkAndEnergyAreOfAllChipsAndTimeIsOfOne) {
  PerformanceCounters counters = TwoChips();
  counters.AddExecution(
      {.kernels = {{.work = {.matrix_flops = 2e5}, .commands = 7, .retired = 900}}});
  const Counters totals = counters.ToCounters();
  EXPECT_DOUBLE_EQ(totals.at("seconds"), 2e-6);
  EXPECT_EQ(totals.at("commands"), 2 * 7);
  EXPECT_EQ(totals.at("matrix_flops"), 2 * 2e5);
  EXPECT_EQ(totals.at("peak_matrix_flops"), 2 * 1000 * (4 * 2 * 8 * 8));
  EXPECT_DOUBLE_EQ(totals.at("estimated_joules"), 2 * (1e5 * 3e-12 + (2 + 4 * 1) * 2e-6));
}

}  // namespace
}  // namespace npukit::sim
