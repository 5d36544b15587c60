#include "sdk/runtime/sequences.h"

#include <array>
#include <map>
#include <random>
#include <vector>

#include "sdk/base/testing.h"
#include "sdk/runtime/fake_decoder.h"

namespace npukit {
namespace {

TEST(SequencesTest, AnExhaustedPoolLeavesLiveSequencesIntact) {
  Decoder decoder = MakeFakeDecoder({.blocks = 3});
  Sequences sequences(decoder);
  const std::array ids = {*sequences.Open(), *sequences.Open()};
  EXPECT_ERROR(sequences.Open(), "all 2 slots");
  for (const SequenceId id : ids) ASSERT_OK(sequences.Prefill(id, {.ids = {1, 2, 3, 4}}));
  const std::array<Tokens, 2> step = {{{.ids = {5}}, {.ids = {6}}}};
  EXPECT_ERROR(sequences.Decode(ids, step), "2 more blocks are needed and 1 of 3 are free");
  EXPECT_EQ(sequences.free_blocks(), 1);
  EXPECT_EQ(sequences.Prefill(ids[1], step[1])->at("logits").ToFloats(),
            FakeLogits(std::array{1, 2, 3, 4, 6}));
}

TEST(SequencesTest, AForkSharesBlocksUnlessToldToCopy) {
  Decoder decoder = MakeFakeDecoder({.slots = 3});
  Sequences sequences(decoder);
  const SequenceId parent = *sequences.Open();
  ASSERT_OK(sequences.Prefill(parent, {.ids = std::vector<int32_t>(14, 7)}));
  EXPECT_ERROR(sequences.Fork(parent, {.length = 9}), "window has moved past");
  ASSERT_OK(sequences.Fork(parent));
  EXPECT_EQ(sequences.free_blocks(), 12);
  ASSERT_OK(sequences.Fork(parent, {.length = 10, .copy = true}));
  EXPECT_EQ(sequences.free_blocks(), 9);
}

// Whatever is refused along the way, each sequence sees exactly its own tokens.
TEST(SequencesTest, RandomOpensForksAndAppendsNeverMixSequences) {
  Decoder decoder = MakeFakeDecoder({.slots = 4, .blocks = 14});
  Sequences sequences(decoder);
  std::map<SequenceId, std::vector<int32_t>> live;
  std::mt19937 random(1);
  int checked = 0;
  int forked = 0;
  for (int round = 0; round < 6000; ++round) {
    if (live.empty()) live[*sequences.Open()];
    const SequenceId id = std::next(live.begin(), random() % live.size())->first;
    std::vector<int32_t>& history = live[id];
    const unsigned action = random() % 8;
    if (action == 0) {
      sequences.Close(id);
      live.erase(id);
    } else if (action <= 2) {
      const size_t length = history.size() - random() % std::min<size_t>(history.size() + 1, 6);
      const absl::StatusOr<SequenceId> child =
          sequences.Fork(id, {.length = length, .copy = action == 2});
      if (child.ok()) live[*child].assign(history.begin(), history.begin() + length);
      forked += child.ok();
    } else {
      Tokens tokens{.ids = std::vector<int32_t>(1 + random() % 7)};
      for (int32_t& token : tokens.ids) token = static_cast<int32_t>(random() % kFakeVocab);
      const absl::StatusOr<TensorMap> outputs = sequences.Prefill(id, tokens);
      if (!outputs.ok()) continue;
      history.insert(history.end(), tokens.ids.begin(), tokens.ids.end());
      ASSERT_EQ(outputs->at("logits").ToFloats(), FakeLogits(history)) << "round " << round;
      ++checked;
    }
  }
  EXPECT_GT(checked, 300);
  EXPECT_GT(forked, 300);
  for (const auto& [id, history] : live) sequences.Close(id);
  EXPECT_EQ(sequences.free_blocks(), 14);
}

}  // namespace
}  // namespace npukit
