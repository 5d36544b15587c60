// A ServingEngine on a thread of its own. Others hand it requests and collect their tokens, and it
// waits for none of them.
#ifndef NPUKIT_TOOLS_SERVER_ENGINE_THREAD_H_
#define NPUKIT_TOOLS_SERVER_ENGINE_THREAD_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/serving/serving_engine.h"

namespace npukit::server {

// Where the tokens of some requests collect.
class Mailbox {
 public:
  struct Letter {
    // Which of the requests it is about.
    size_t index = 0;
    GeneratedToken token;

    // If set, the request has ended, and there is no token.
    std::optional<serving::Served> end;
  };

  // Empty if nothing came in that time.
  std::vector<Letter> Take(std::chrono::milliseconds patience);

  // Cancels the requests that have not ended.
  void Close() { closed_ = true; }

 private:
  friend class EngineThread;

  std::mutex mutex_;
  std::condition_variable filled_;
  std::vector<Letter> letters_;
  std::atomic<bool> closed_ = false;
};

class EngineThread {
 public:
  struct Totals {
    serving::EngineStats engine;
    int64_t requests = 0;
    int64_t cancelled = 0;
    double simulated_seconds = 0;
  };

  // With `pace`, no token is delivered sooner than the device's clock has it.
  EngineThread(std::unique_ptr<serving::ServingEngine> engine, bool pace);

  int64_t capacity() const { return capacity_; }
  Totals totals() const;

  // Returns once all the requests are accepted, or none. `make` runs on the engine's thread, so it
  // may use the device. So does a request's own `on_token`, which may end it.
  absl::StatusOr<std::shared_ptr<Mailbox>> Submit(
      const std::function<absl::StatusOr<std::vector<Request>>()>& make);

 private:
  using Address = std::pair<std::shared_ptr<Mailbox>, size_t>;

  absl::Status Accept(const std::function<absl::StatusOr<std::vector<Request>>()>& make,
                      const std::shared_ptr<Mailbox>& mailbox);
  void Loop(const std::stop_token& stop);
  void Step();

  // The engine's thread alone uses these.
  std::unique_ptr<serving::ServingEngine> engine_;
  bool pace_;
  int64_t capacity_;
  std::map<RequestId, Address> live_;
  std::vector<std::pair<std::shared_ptr<Mailbox>, Mailbox::Letter>> outgoing_;
  std::chrono::steady_clock::time_point due_;

  mutable std::mutex mutex_;
  std::condition_variable_any has_tasks_;
  std::vector<std::packaged_task<absl::Status()>> tasks_;
  Totals totals_;
  std::jthread thread_;
};

}  // namespace npukit::server

#endif  // NPUKIT_TOOLS_SERVER_ENGINE_THREAD_H_
