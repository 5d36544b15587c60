#include "sdk/serving/scheduler.h"

#include <deque>
#include <tuple>
#include <vector>

#include "gmock/gmock.h"

namespace npukit::serving {

namespace {

// The index of the sequence, its first token and how many: decodes first.
using Pieces = std::vector<std::tuple<int, int64_t, int64_t>>;

class SchedulerTest : public testing::Test {
 protected:
  void Start(int64_t blocks, int64_t budget, int64_t slots = 4) {
    scheduler_.emplace(SchedulerOptions{
        .geometry = {.slots = slots, .max_seq_len = 64, .block_size = 4, .num_blocks = blocks},
        .token_budget = budget});
  }

  Sequence& Add(int64_t prompt, int64_t new_tokens, std::vector<uint64_t> hashes = {}) {
    Sequence& sequence = sequences_.emplace_back(Sequence{.prompt_length = prompt,
                                                          .max_length = prompt + new_tokens,
                                                          .hashes = std::move(hashes),
                                                          .length = prompt});
    scheduler_->Add(sequence);
    return sequence;
  }

  Pieces Step() {
    Pieces pieces;
    const serving::Step& step = scheduler_->Plan();
    for (const std::vector<Work>* works : {&step.decodes, &step.prefills}) {
      for (const Work& work : *works) {
        int index = 0;
        while (&sequences_[index] != work.sequence) ++index;
        pieces.emplace_back(index, work.start, work.tokens);
        scheduler_->Advance(work, work.wants_logits);
        if (work.sequence->length == work.sequence->max_length) scheduler_->Remove(*work.sequence);
      }
    }
    return pieces;
  }

  std::deque<Sequence> sequences_;
  std::optional<Scheduler> scheduler_;
};

TEST_F(SchedulerTest, DecodesComeFirstAndPromptsShareWhatIsLeftOfTheBudget) {
  Start(/*blocks=*/32, /*budget=*/8);
  Add(3, 9);
  Add(14, 9);
  Add(9, 9);
  EXPECT_EQ(Step(), (Pieces{{0, 0, 3}, {1, 0, 5}}));
  EXPECT_EQ(Step(), (Pieces{{0, 3, 1}, {1, 5, 7}}));
  EXPECT_EQ(Step(), (Pieces{{0, 4, 1}, {1, 12, 2}, {2, 0, 5}}));
  // 5, 14 and 5 tokens: no block is held for a token that is still to come.
  EXPECT_EQ(scheduler_->free_blocks(), 32 - 2 - 4 - 2);
}

TEST_F(SchedulerTest, TheNewestLosesItsBlocksAndIsComputedAgain) {
  Start(/*blocks=*/3, /*budget=*/16);
  Add(4, 3);
  const Sequence& newest = Add(4, 3);
  EXPECT_EQ(Step(), (Pieces{{0, 0, 4}, {1, 0, 4}}));
  EXPECT_EQ(Step(), (Pieces{{0, 4, 1}}));
  EXPECT_EQ(Step(), (Pieces{{0, 5, 1}}));
  EXPECT_EQ(Step(), (Pieces{{1, 0, 5}}));
  EXPECT_EQ(Step(), (Pieces{{1, 5, 1}}));
  EXPECT_EQ(newest.preemptions, 1);
  EXPECT_EQ(scheduler_->free_blocks(), 3);
}

TEST_F(SchedulerTest, APrefixIsFoundButTheLastTokenIsAlwaysComputed) {
  Start(/*blocks=*/8, /*budget=*/16);
  Add(8, 1, {1, 2});
  Step();
  Add(10, 1, {1, 2});
  Add(8, 1, {1, 2});
  Add(9, 1, {1, 3});
  EXPECT_EQ(Step(), (Pieces{{1, 8, 2}, {2, 4, 4}, {3, 4, 5}}));
  EXPECT_EQ(scheduler_->free_blocks(), 8);
}

TEST_F(SchedulerTest, TheEndOfTheOldestPrefixIsForgottenFirst) {
  Start(/*blocks=*/4, /*budget=*/16);
  Add(8, 1, {1, 2});
  Step();
  Add(12, 1, {3, 4, 5});
  Step();
  EXPECT_EQ(scheduler_->CachedTokens({.hashes = {1, 2}, .length = 20}), 4);
  EXPECT_EQ(scheduler_->CachedTokens({.hashes = {3, 4, 5}, .length = 20}), 12);
  // A hit may not end inside an image whose tokens see each other.
  EXPECT_EQ(scheduler_->CachedTokens({.hashes = {3, 4, 5}, .whole = {{6, 14}}, .length = 20}), 4);
}

TEST_F(SchedulerTest, AParkedSequenceKeepsItsSlotUntilItIsRemoved) {
  Start(/*blocks=*/8, /*budget=*/16, /*slots=*/1);
  Sequence& first = Add(4, 3);
  Add(4, 3);
  Step();
  scheduler_->Park(first);
  EXPECT_EQ(Step(), Pieces());
  scheduler_->Remove(first);
  EXPECT_EQ(Step(), (Pieces{{1, 0, 4}}));
}

}  // namespace

}  // namespace npukit::serving
