#ifndef NPUKIT_SIMULATOR_EXECUTION_THREAD_POOL_H_
#define NPUKIT_SIMULATOR_EXECUTION_THREAD_POOL_H_

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"

namespace npukit::sim {

// The processors that this process may run on.
int AvailableThreads();

// Threads that outlive their work, which comes in pieces of microseconds. An idle one spins briefly
// and then sleeps.
class ThreadPool {
 public:
  using Body = absl::FunctionRef<void(int64_t index, int thread)>;

  // The caller of ParallelFor counts as thread 0. A spinning thread calls `on_idle` again and
  // again, so that must be brief.
  explicit ThreadPool(int threads, std::function<void(int thread)> on_idle = [](int) {});
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int threads() const { return std::ssize(workers_); }

  // Into how many parts a body should divide its work: more than one once a thread has none.
  int useful_parts() const;
  bool has_idle_thread() const { return idle_ > 0; }

  // Calls `body` for each index below `count`, which is less than 2^32, and rethrows what a call
  // throws. Each thread starts on its own run of indices, since neighbours read neighbouring
  // memory.
  void ParallelFor(int64_t count, Body body);

  // The same from inside a body of ParallelFor, with the help of threads that have run out of work.
  void Share(int64_t count, Body body, int thread);

  // Runs `aside` on another thread, if one is free, while this one runs `main`. That thread's share
  // of a ParallelFor in `main` goes to the others until it is back.
  void Overlap(absl::FunctionRef<void()> main, absl::FunctionRef<void()> aside);

 private:
  struct alignas(64) Job {
    Body body;
    std::atomic<int64_t> unfinished;
    std::atomic_flag failed;
    std::exception_ptr exception;
  };

  // Indices that nobody has started. Their owner takes the first, and other threads steal the last.
  struct alignas(64) WorkQueue {
    void Fill(Job& of, int64_t begin, int64_t end);
    bool empty() const;

    // Returns whether there was one.
    bool RunOne(int thread, bool owned);

    // The first index in the low half and the end in the high half.
    std::atomic<uint64_t> range = 0;

    // Only a thread that has taken an index may read it.
    Job* job = nullptr;
  };

  struct Worker {
    WorkQueue assigned;  // Its part of a ParallelFor.
    WorkQueue shared;    // What it offers to others through Share.
  };

  // Returns whether `ready` came true within the spin time.
  bool Spin(absl::FunctionRef<bool()> ready, int thread);
  void SpinThenYield(absl::FunctionRef<bool()> ready, int thread);

  void DrainQueues(int thread);
  void WakeWorkers();
  void WorkerLoop(int thread);

  WorkQueue aside_;
  std::function<void(int)> on_idle_;
  std::vector<Worker> workers_;

  // Rises whenever there is new work, which is what a sleeping thread waits for.
  alignas(64) std::atomic<uint32_t> generation_ = 0;
  std::atomic<bool> stopping_ = false;
  alignas(64) std::atomic<int> idle_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_EXECUTION_THREAD_POOL_H_
