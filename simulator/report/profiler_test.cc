#include "simulator/report/profiler.h"

#include "sdk/base/testing.h"
#include "simulator/report/test_device.h"

namespace npukit::sim {
namespace {

TEST(ProfilerTest, RecordsNothingUnlessAsked) {
  TestDevice device(ProfilerOptions{});
  device.Execute(ThreeKernels("a"));
  EXPECT_TRUE(device.profiler.programs().empty());
  EXPECT_TRUE(device.profiler.trace().empty());
}

TEST(ProfilerTest, SumsEachKernelOverTheExecutionsOfItsProgram) {
  TestDevice device;
  const auto twice = ThreeKernels("twice");
  device.Execute(twice);
  device.Execute(ThreeKernels("once"));
  device.Execute(twice);
  ASSERT_EQ(device.profiler.programs().size(), 2);
  const ProgramRecord& record = device.profiler.programs()[0];
  EXPECT_EQ(record.executions, 2);
  EXPECT_EQ(record.kernels[0].work.dram_bytes, 2 * 80'000);
  EXPECT_EQ(record.kernels[1].cycles, 2 * (3000 - 1000));
  EXPECT_EQ(device.profiler.programs()[1].kernels[2].cycles, 4000 - 3000);
}

TEST(ProfilerTest, AFullTraceStillTakesAProgramsFirstExecution) {
  TestDevice device({.trace = true, .max_traced_commands = 6});
  const auto first = ThreeKernels("first");
  for (int i = 0; i < 3; ++i) device.Execute(first);
  device.Execute(ThreeKernels("late"));
  const auto& trace = device.profiler.trace();
  ASSERT_EQ(trace.size(), 3);
  EXPECT_EQ(trace[1].start, 4500 + 500);
  EXPECT_EQ(trace[2].program->name, "late");
  EXPECT_EQ(trace[2].start, 3 * 4500 + 500);
}

}  // namespace
}  // namespace npukit::sim
