#include "simulator/execution/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <chrono>

#include "hwy/cache_control.h"

namespace npukit::sim {
namespace {

// Longer than the gaps between the kernels of one execution.
constexpr std::chrono::microseconds kSpinTime(100);

// Returns whether `ready` came true within the spin time.
template <typename Ready>
bool Spin(Ready ready) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 16; ++i) {
      if (ready()) return true;
      hwy::Pause();
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

template <typename Ready>
void SpinThenYield(Ready ready) {
  if (Spin(ready)) return;
  while (!ready()) std::this_thread::yield();
}

}  // namespace

int AvailableThreads() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1u, std::thread::hardware_concurrency());
}

ThreadPool::ThreadPool(int threads) {
  for (int thread = 1; thread < threads; ++thread) {
    workers_.emplace_back(&ThreadPool::Serve, this, thread);
  }
}

ThreadPool::~ThreadPool() {
  stopping_ = true;
  ++posts_;
  posts_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::ParallelFor(int64_t count, absl::FunctionRef<void(int64_t, int)> body) {
  if (count == 1 || workers_.empty()) {
    for (int64_t index = 0; index < count; ++index) body(index, 0);
    return;
  }
  unstarted_ = count;
  const auto counted = [&](int64_t index, int thread) {
    --unstarted_;
    body(index, thread);
  };
  Job job{counted, count};
  Post(job);
  while (job.done < count) {
    const uint32_t seen = posts_;
    if (RunOne(nullptr, 0)) continue;
    ++idle_;
    SpinThenYield([&] { return job.done == count || posts_ != seen; });
    --idle_;
  }
  if (job.exception) std::rethrow_exception(job.exception);
}

void ThreadPool::Share(int64_t count, absl::FunctionRef<void(int64_t, int)> body, int thread) {
  Job job{body, count};
  Post(job);
  // This thread's state is in use, so it starts no other job's work.
  while (RunOne(&job, thread)) {
  }
  SpinThenYield([&] { return job.done == count; });
  if (job.exception) std::rethrow_exception(job.exception);
}

void ThreadPool::Post(Job& job) {
  if (job.count == 0) return;
  {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(&job);
  }
  ++posts_;
  posts_.notify_all();
}

bool ThreadPool::RunOne(const Job* only, int thread) {
  // The lock is held for nanoseconds, and a thread that slept on it would take far longer to wake.
  std::unique_lock lock(mutex_, std::defer_lock);
  SpinThenYield([&] { return lock.try_lock(); });
  const auto found = only == nullptr ? jobs_.begin() : std::ranges::find(jobs_, only);
  if (found == jobs_.end()) return false;
  Job& job = **found;
  const int64_t index = job.next++;
  if (job.next == job.count) jobs_.erase(found);
  lock.unlock();
  try {
    job.body(index, thread);
  } catch (...) {
    const std::scoped_lock guard(mutex_);
    job.exception = std::current_exception();
  }
  ++job.done;
  return true;
}

void ThreadPool::Serve(int thread) {
  for (uint32_t seen = posts_; !stopping_; seen = posts_) {
    if (RunOne(nullptr, thread)) continue;
    ++idle_;
    if (!Spin([&] { return posts_ != seen; })) posts_.wait(seen);
    --idle_;
  }
}

}  // namespace npukit::sim
