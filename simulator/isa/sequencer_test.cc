#include "simulator/isa/sequencer.h"

#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace npukit::sim {
namespace {

using testing::ElementsAre;

TEST(SequencerTest, LoopsFromTheCoresNumberAndRotatesItsRing) {
  constexpr Register kIndex = 3;
  constexpr Register kEnd = 4;
  constexpr Register kStep = 5;
  const Kernel kernel{
      .rings = {{.columns = 16, .slots = 2, .offset = 128}},
      .registers = {0, 0, 0, 0, 8, 3},
      .code = {{ScalarOp::kAdd, kIndex, kCoreRegister, kZeroRegister},
               {ScalarOp::kJumpUnlessLess, 6, kIndex, kEnd},
               {ScalarOp::kRotate},
               {ScalarOp::kIssue},
               {ScalarOp::kAdd, kIndex, kIndex, kStep},
               {ScalarOp::kJumpUnlessLess, 1, kZeroRegister, kZeroRegister}},
      .commands = {{.opcode = Opcode::kLoad, .tiles = {{{0}}}, .arguments = {.offset = kIndex}}}};
  const AddressMap memory;
  Sequencer sequencer;
  sequencer.Start(kernel, memory, 0, 1);
  std::vector<std::pair<int64_t, int64_t>> issued;
  while (const Command* command = sequencer.Next())
    issued.emplace_back(sequencer.arguments().offset, sequencer.SlotOffset(command->tiles[0]));
  EXPECT_THAT(issued, ElementsAre(std::pair(1, 128), std::pair(4, 192), std::pair(7, 128)));
}

TEST(SequencerTest, SkipsTheKeysThatNoSpanHolds) {
  std::vector<int32_t> spans = {2, 5, 9, 9, 40, 900};
  const AddressMap memory{.buffers = {{reinterpret_cast<std::byte*>(spans.data())}}};
  const auto scan = [&](ScalarOp op, int64_t from) {
    const Kernel kernel{.registers = {0, 0, 0, from, 3, 0},
                        .code = {{op, 5, 3, 0}, {ScalarOp::kIssue}},
                        .commands = {{.opcode = Opcode::kLoad,
                                      .memory = {{Space::kBuffer}, 2},
                                      .arguments = {.rows = 4, .origin = 5}}},
                        .span_limits = {.end = 64}};
    Sequencer sequencer;
    sequencer.Start(kernel, memory, 0, 0);
    sequencer.Next();
    return sequencer.arguments().origin;
  };
  EXPECT_EQ(scan(ScalarOp::kNextKey, 0), 2);
  EXPECT_EQ(scan(ScalarOp::kNextKey, 5), 40);
  EXPECT_EQ(scan(ScalarOp::kNextKey, 64), kMaxElements);
  EXPECT_EQ(scan(ScalarOp::kEndKey, 0), 64);
}

}  // namespace
}  // namespace npukit::sim
