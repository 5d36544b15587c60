#ifndef NPUKIT_SIMULATOR_EXECUTION_THREAD_POOL_H_
#define NPUKIT_SIMULATOR_EXECUTION_THREAD_POOL_H_

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>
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
  // The caller of ParallelFor counts as thread 0.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int threads() const { return std::ssize(workers_) + 1; }

  // Into how many parts a body should divide its work: more than one once no index is left to
  // start.
  int useful_parts() const {
    return workers_.empty() || unstarted_ > 0 ? 1 : std::max(idle_.load(), 1) + 1;
  }

  // Calls `body(index, thread)` for each index below `count`, and rethrows what a call throws.
  void ParallelFor(int64_t count, absl::FunctionRef<void(int64_t, int)> body);

  // The same from inside a body of ParallelFor, with the help of threads that have run out of work.
  void Share(int64_t count, absl::FunctionRef<void(int64_t, int)> body, int thread);

 private:
  struct Job {
    absl::FunctionRef<void(int64_t, int)> body;
    int64_t count;
    int64_t next = 0;
    std::atomic<int64_t> done = 0;
    std::exception_ptr exception;
  };

  // Runs one index of `only`, or if it is null, of any job. Returns whether there was one.
  bool RunOne(const Job* only, int thread);
  void Post(Job& job);
  void Serve(int thread);

  std::mutex mutex_;
  std::vector<Job*> jobs_;  // Those with an index left to start.
  std::atomic<uint32_t> posts_ = 0;
  std::atomic<int> idle_ = 0;
  std::atomic<int64_t> unstarted_ = 0;  // Indices of the current ParallelFor.
  std::atomic<bool> stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_EXECUTION_THREAD_POOL_H_
