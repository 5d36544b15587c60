#include "simulator/execution/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "hwy/cache_control.h"

namespace npukit::sim {
namespace {

// Longer than the gaps between the kernels of one execution.
constexpr std::chrono::microseconds kSpinTime(100);

constexpr uint64_t kEndUnit = uint64_t{1} << 32;

}  // namespace

int AvailableThreads() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1u, std::thread::hardware_concurrency());
}

void ThreadPool::WorkQueue::Fill(Job& of, int64_t begin, int64_t end) {
  job = &of;
  range.store(end * kEndUnit + begin, std::memory_order_release);
}

bool ThreadPool::WorkQueue::empty() const {
  const uint64_t seen = range.load(std::memory_order_relaxed);
  return seen % kEndUnit == seen / kEndUnit;
}

bool ThreadPool::WorkQueue::RunOne(int thread, bool owned) {
  uint64_t seen = range.load(std::memory_order_relaxed);
  do {
    if (seen % kEndUnit == seen / kEndUnit) return false;
  } while (!range.compare_exchange_weak(seen, owned ? seen + 1 : seen - kEndUnit));
  Job& taken = *job;
  try {
    taken.body(static_cast<int64_t>(owned ? seen % kEndUnit : seen / kEndUnit - 1), thread);
  } catch (...) {
    if (!taken.failed.test_and_set()) taken.exception = std::current_exception();
  }
  --taken.unfinished;
  return true;
}

ThreadPool::ThreadPool(int threads, std::function<void(int)> on_idle)
    : on_idle_(std::move(on_idle)), workers_(threads) {
  for (int thread = 1; thread < threads; ++thread) {
    threads_.emplace_back(&ThreadPool::WorkerLoop, this, thread);
  }
}

ThreadPool::~ThreadPool() {
  stopping_ = true;
  WakeWorkers();
  for (std::thread& thread : threads_) thread.join();
}

int ThreadPool::useful_parts() const {
  if (threads_.empty()) return 1;
  for (const Worker& worker : workers_) {
    if (!worker.assigned.empty()) return 1;
  }
  return std::max(idle_.load(), 1) + 1;
}

void ThreadPool::ParallelFor(int64_t count, Body body) {
  if (count == 1 || threads_.empty()) {
    for (int64_t index = 0; index < count; ++index) body(index, 0);
    return;
  }
  Job job{body, count};
  const auto start = [&](int thread) { return (count * thread + threads() - 1) / threads(); };
  for (int thread = 0; thread < threads(); ++thread)
    workers_[thread].assigned.Fill(job, start(thread), start(thread + 1));
  WakeWorkers();
  while (job.unfinished > 0) {
    const uint32_t seen = generation_;
    DrainQueues(0);
    ++idle_;
    SpinThenYield([&] { return job.unfinished == 0 || generation_ != seen; }, 0);
    --idle_;
  }
  if (job.exception) std::rethrow_exception(job.exception);
}

void ThreadPool::Share(int64_t count, Body body, int thread) {
  Job job{body, count};
  WorkQueue& queue = workers_[thread].shared;
  queue.Fill(job, 0, count);
  WakeWorkers();
  // This thread's state is in use, so it starts no other job's work.
  while (queue.RunOne(thread, /*owned=*/true)) {
  }
  SpinThenYield([&] { return job.unfinished == 0; }, thread);
  if (job.exception) std::rethrow_exception(job.exception);
}

void ThreadPool::Overlap(absl::FunctionRef<void()> main, absl::FunctionRef<void()> aside) {
  const auto body = [&](int64_t, int) { aside(); };
  Job job{body, 1};
  aside_.Fill(job, 0, 1);
  WakeWorkers();
  {
    const absl::Cleanup join = [&] {
      aside_.RunOne(0, /*owned=*/true);
      SpinThenYield([&] { return job.unfinished == 0; }, 0);
    };
    main();
  }
  if (job.exception) std::rethrow_exception(job.exception);
}

bool ThreadPool::Spin(absl::FunctionRef<bool()> ready, int thread) {
  if (ready()) return true;
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 16; ++i) {
      on_idle_(thread);
      hwy::Pause();
      if (ready()) return true;
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

void ThreadPool::SpinThenYield(absl::FunctionRef<bool()> ready, int thread) {
  if (Spin(ready, thread)) return;
  while (!ready()) std::this_thread::yield();
}

void ThreadPool::DrainQueues(int thread) {
  for (int i = 0; i < threads(); ++i) {
    WorkQueue& queue = workers_[(thread + i) % threads()].assigned;
    while (queue.RunOne(thread, /*owned=*/i == 0)) {
    }
  }
  for (Worker& worker : workers_) {
    while (worker.shared.RunOne(thread, /*owned=*/false)) {
    }
  }
}

void ThreadPool::WakeWorkers() {
  ++generation_;
  generation_.notify_all();
}

void ThreadPool::WorkerLoop(int thread) {
  for (uint32_t seen = generation_; !stopping_; seen = generation_) {
    aside_.RunOne(thread, /*owned=*/true);
    DrainQueues(thread);
    ++idle_;
    if (!Spin([&] { return generation_ != seen; }, thread)) generation_.wait(seen);
    --idle_;
  }
}

}  // namespace npukit::sim
