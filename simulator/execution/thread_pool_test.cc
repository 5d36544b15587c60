#include "simulator/execution/thread_pool.h"

#include <atomic>
#include <stdexcept>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace npukit::sim {
namespace {

// The counts are plain integers, so that ThreadSanitizer sees any index that is not handed over.
TEST(ThreadPoolTest, RunsEachIndexAndEachSharedPartOnce) {
  constexpr int kParts = 5;
  for (const int threads : {1, 2, 7}) {
    ThreadPool pool(threads);
    for (int round = 0; round < 300; ++round) {
      const int count = round % 20;
      std::vector<int> runs(count * kParts);
      std::vector<int> totals(count);
      pool.ParallelFor(count, [&](int64_t index, int thread) {
        pool.Share(kParts, [&](int64_t part, int) { ++runs[index * kParts + part]; }, thread);
        for (int part = 0; part < kParts; ++part) totals[index] += runs[index * kParts + part];
      });
      ASSERT_THAT(runs, testing::Each(1));
      ASSERT_THAT(totals, testing::Each(kParts));
    }
  }
}

TEST(ThreadPoolTest, GivesAThreadOneIndexAtATime) {
  ThreadPool pool(4);
  std::vector<std::atomic<int>> open(pool.threads());
  std::atomic<int> overlaps = 0;
  pool.ParallelFor(2000, [&](int64_t, int thread) {
    overlaps += open.at(thread)++;
    pool.Share(3, [](int64_t, int) { std::this_thread::yield(); }, thread);
    --open.at(thread);
  });
  EXPECT_EQ(overlaps, 0);
}

TEST(ThreadPoolTest, RethrowsAndGoesOnWorking) {
  ThreadPool pool(3);
  const auto throws = [](int64_t index, int) {
    if (index % 2 == 1) throw std::length_error("odd");
  };
  EXPECT_THROW(pool.ParallelFor(9, throws), std::length_error);
  EXPECT_THROW(pool.ParallelFor(4, [&](int64_t, int thread) { pool.Share(4, throws, thread); }),
               std::length_error);
  std::atomic<int64_t> sum = 0;
  pool.ParallelFor(10, [&](int64_t index, int) { sum += index; });
  EXPECT_EQ(sum, 45);
}

TEST(ThreadPoolTest, AParallelForDoesNotWaitForAThreadThatWorksAside) {
  for (const int threads : {1, 2, 4}) {
    ThreadPool pool(threads);
    std::atomic<int64_t> sum = 0;
    int64_t seen = 0;
    pool.Overlap([&] { pool.ParallelFor(10, [&](int64_t index, int) { sum += index; }); },
                 [&] {
                   while ((seen = sum) < 45) std::this_thread::yield();
                 });
    EXPECT_EQ(seen, 45);
    EXPECT_THROW(pool.Overlap([] {}, [] { throw std::length_error("aside"); }), std::length_error);
  }
}

}  // namespace
}  // namespace npukit::sim
