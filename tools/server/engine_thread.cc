#include "tools/server/engine_thread.h"

#include <algorithm>
#include <utility>

#include "sdk/base/status.h"

namespace npukit::server {

std::vector<Mailbox::Letter> Mailbox::Take(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  filled_.wait_for(lock, patience, [&] { return !letters_.empty(); });
  return std::exchange(letters_, {});
}

EngineThread::EngineThread(std::unique_ptr<serving::ServingEngine> engine, bool pace)
    : engine_(std::move(engine)),
      pace_(pace),
      capacity_(engine_->capacity()),
      totals_{engine_->stats()},
      thread_([this](const std::stop_token& stop) { Loop(stop); }) {}

EngineThread::Totals EngineThread::totals() const {
  const std::scoped_lock lock(mutex_);
  return totals_;
}

absl::StatusOr<std::shared_ptr<Mailbox>> EngineThread::Submit(
    const std::function<absl::StatusOr<std::vector<Request>>()>& make) {
  auto mailbox = std::make_shared<Mailbox>();
  std::future<absl::Status> accepted;
  {
    const std::scoped_lock lock(mutex_);
    accepted = tasks_.emplace_back([&] { return Accept(make, mailbox); }).get_future();
  }
  has_tasks_.notify_one();
  absl::Status status = accepted.get();
  if (status.ok()) return mailbox;
  return status;
}

absl::Status EngineThread::Accept(const std::function<absl::StatusOr<std::vector<Request>>()>& make,
                                  const std::shared_ptr<Mailbox>& mailbox) {
  const double arrival = engine_->Now();
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Request> requests, make());
  for (size_t i = 0; i < requests.size(); ++i) {
    requests[i].on_token = [this, mailbox, i,
                            own = std::move(requests[i].on_token)](const GeneratedToken& token) {
      outgoing_.emplace_back(mailbox, Mailbox::Letter{i, token});
      return !own || own(token);
    };
    const absl::StatusOr<RequestId> id = engine_->Submit(std::move(requests[i]), arrival);
    if (!id.ok()) {
      mailbox->Close();
      return id.status();
    }
    live_[*id] = {mailbox, i};
  }
  return absl::OkStatus();
}

void EngineThread::Loop(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    has_tasks_.wait(lock, stop, [&] { return !tasks_.empty() || !engine_->idle(); });
    auto tasks = std::exchange(tasks_, {});
    lock.unlock();
    // A host that has fallen behind does not hurry to catch up.
    due_ = std::max(due_, std::chrono::steady_clock::now() -
                              std::chrono::milliseconds(engine_->idle() ? 0 : 1));
    const double before = engine_->Now();
    for (auto& task : tasks) task();
    Step();
    due_ += std::chrono::ceil<std::chrono::nanoseconds>(
        std::chrono::duration<double>(engine_->Now() - before));
    if (pace_) std::this_thread::sleep_until(due_);
    for (auto& [mailbox, letter] : std::exchange(outgoing_, {})) {
      const std::scoped_lock own(mailbox->mutex_);
      mailbox->letters_.push_back(std::move(letter));
      mailbox->filled_.notify_one();
    }
  }
}

void EngineThread::Step() {
  for (const auto& [id, address] : live_) {
    if (address.first->closed_) engine_->Cancel(id);
  }
  std::vector<serving::Served> ended = engine_->Step();
  const std::scoped_lock lock(mutex_);
  for (serving::Served& served : ended) {
    ++totals_.requests;
    totals_.cancelled += served.completion.reason == FinishReason::kCancelled;
    auto [mailbox, index] = std::move(live_.extract(served.completion.id).mapped());
    outgoing_.emplace_back(std::move(mailbox),
                           Mailbox::Letter{.index = index, .end = std::move(served)});
  }
  totals_.engine = engine_->stats();
  totals_.simulated_seconds = engine_->Now();
}

}  // namespace npukit::server
