#include "simulator/codegen/schedule.h"

#include "sdk/base/testing.h"
#include "simulator/codegen/testing.h"

namespace npukit::sim {
namespace {

Region Arena(int64_t offset) { return {.space = Space::kArena, .offset = offset, .bytes = 64}; }

Kernel Copy(const Region& from, const Region& to, int64_t columns = 16) {
  return {.op = "copy",
          .rings = {{.columns = columns}},
          .commands = {{.opcode = Opcode::kLoad, .memory = {from}, .queue = kLoad},
                       {.opcode = Opcode::kStore, .memory = {to}, .queue = kStore}}};
}

TEST(ScheduleTest, AQueueAwaitsOnlyTheKernelsThatItsMemoryNeeds) {
  Program program{.kernels = {Copy(Arena(0), Arena(64)), Copy(Arena(128), Arena(192)),
                              Copy(Arena(64), Arena(128))}};
  ASSERT_OK(Schedule(SmallSpec(), program));
  EXPECT_THAT(program.kernels[1].await, testing::Each(0));
  // The third reads what the first wrote, and overwrites what the second read.
  EXPECT_EQ(program.kernels[2].await[kLoad], 1);
  EXPECT_EQ(program.kernels[2].await[kStore], 2);
}

TEST(ScheduleTest, GivesUpDoubleBuffersBeforeItRefuses) {
  Program program{.kernels = {Copy(Arena(0), Arena(64), 16384)}};
  ASSERT_OK(Schedule(SmallSpec(), program));
  EXPECT_EQ(program.kernels[0].rings[0].slots, 1);
  program.kernels = {Copy(Arena(0), Arena(64), 16385)};
  EXPECT_ERROR(Schedule(SmallSpec(), program),
               "needs 65600 bytes, and `scratchpad.bytes` is 65536");
}

}  // namespace
}  // namespace npukit::sim
