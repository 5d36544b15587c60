#include "simulator/codegen/assembler.h"

#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "simulator/isa/sequencer.h"

namespace npukit::sim {
namespace {

using testing::ElementsAre;

// The offset and the columns of each command that a core issues.
std::vector<std::pair<int64_t, int64_t>> Issued(const Kernel& kernel, int core) {
  const AddressMap memory;
  Sequencer sequencer;
  sequencer.Start(kernel, memory, 0, core);
  std::vector<std::pair<int64_t, int64_t>> issued;
  while (sequencer.Next() != nullptr)
    issued.emplace_back(sequencer.arguments().offset, sequencer.arguments().columns);
  return issued;
}

TEST(AssemblerTest, DealsPiecesToCoresAndTheLastIsShort) {
  Assembler a;
  const TileOperand tile = a.Ring({.columns = 8});
  a.ForEachItem(5, 2, [&](Scalar item) {
    const Piece piece = PieceOf(item, 8, 35);
    a.Load(tile, {}, {.columns = piece.size, .offset = piece.start});
  });
  EXPECT_THAT(Issued(a.kernel(), 0),
              ElementsAre(std::pair(0, 8), std::pair(16, 8), std::pair(32, 3)));
  EXPECT_THAT(Issued(a.kernel(), 1), ElementsAre(std::pair(8, 8), std::pair(24, 8)));
}

TEST(AssemblerTest, FoldsConstantsAndLoopsOfOneTurn) {
  Assembler a;
  a.For(0, 1, 1, [&](Scalar step) { a.Store({}, {}, {.offset = (step + 3) * 4 + a.chip() * 0}); });
  EXPECT_EQ(a.kernel().code.size(), 1);
  EXPECT_THAT(Issued(a.kernel(), 0), ElementsAre(std::pair(12, 0)));
}

TEST(AssemblerTest, WeightsAreFetchedAheadUnlessATablePicksThem) {
  Assembler a;
  const TileOperand tile = a.Ring({});
  const Region weights{.space = Space::kBuffer, .constant = true};
  a.Load(tile, {weights}, {});
  a.Load(tile, {.region = weights, .table = {Space::kBuffer}}, {});
  EXPECT_EQ(a.kernel().commands[0].queue, kPrefetch);
  EXPECT_EQ(a.kernel().commands[1].queue, kLoad);
}

}  // namespace
}  // namespace npukit::sim
