#include "simulator/timing/event_loop.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <queue>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"

namespace npukit::sim {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();

// Pairs of a key and a queue, least first. The queue breaks ties, so runs repeat exactly.
using Heap = std::priority_queue<std::pair<double, int>, std::vector<std::pair<double, int>>,
                                 std::greater<>>;

// A channel whose rate is shared equally by the transfers in flight (processor sharing). They all
// advance at one speed, so a single running total of the bytes served to each is enough: a transfer
// ends when that total has grown by its size.
class SharedChannel {
 public:
  explicit SharedChannel(double bytes_per_cycle) : rate_(bytes_per_cycle) {}

  double next_end() const { return next_end_; }

  void Begin(double now, double bytes, int queue) {
    if (!ends_.empty()) served_ += (now - updated_) * rate_ / ends_.size();
    ends_.emplace(served_ + bytes, queue);
    Update(now);
  }

  // Returns the queue of the transfer that ends at next_end().
  int End() {
    const auto [served, queue] = ends_.top();
    ends_.pop();
    served_ = served;
    Update(next_end_);
    return queue;
  }

 private:
  void Update(double now) {
    updated_ = now;
    next_end_ = ends_.empty()
                    ? kNever
                    : now + std::max(0.0, ends_.top().first - served_) * ends_.size() / rate_;
  }

  double rate_;
  double served_ = 0;
  double updated_ = 0;
  double next_end_ = kNever;
  Heap ends_;
};

// Only transfers need events in time order, since only they compete. Any other command is timed as
// soon as the times of all that it waits for are known.
class EventLoop {
 public:
  EventLoop(const Spec& spec, const Program& program, Timeline& timeline)
      : spec_(spec), program_(program), timeline_(timeline), queues_(timeline.queues.size()) {
    for (const Channel channel : {kDramChannel, kSharedChannel, kLinkChannel}) {
      channels_.emplace_back(BytesPerCycle(spec, channel));
    }
    for (const KernelTiming& kernel : timeline.kernels) unfinished_.push_back(kernel.commands);
    for (int index = 0; index < std::ssize(queues_); ++index) runnable_.push_back(index);
  }

  absl::Status Run() {
    Retire();
    while (true) {
      while (!runnable_.empty()) {
        const int index = runnable_.back();
        runnable_.pop_back();
        Advance(index);
      }
      SharedChannel& channel = *std::ranges::min_element(channels_, {}, &SharedChannel::next_end);
      if (!starts_.empty() && starts_.top().first < channel.next_end()) {
        const auto [now, index] = starts_.top();
        starts_.pop();
        const Cost& cost = Head(index).cost;
        channels_[cost.channel].Begin(now, cost.bytes, index);
      } else if (const double now = channel.next_end(); now != kNever) {
        EndTransfer(channel.End(), now);
      } else {
        return CheckAllFinished();
      }
    }
  }

 private:
  struct QueueState {
    uint32_t finished = 0;
    double release = 0;
    double finish = 0;
    uint8_t blocked = 0;  // A bit for each queue of the core that waits for this one.
  };

  Task& Head(int index) { return timeline_.queues[index][queues_[index].finished]; }

  // Times a queue's commands until one has to wait, or starts a transfer.
  void Advance(int index) {
    const int queue = index % kQueues;
    const int first = index - queue;
    while (queues_[index].finished < timeline_.queues[index].size()) {
      Task& task = Head(index);
      double ready = queues_[index].release;
      if (const int32_t await = program_.kernels[task.kernel].await[queue]; await > retired_) {
        awaiting_.emplace(await, index);
        return;
      } else if (await > 0) {
        ready = std::max(ready, timeline_.kernels[await - 1].retired + spec_.sync_cycles);
      }
      for (int other = 0; other < kQueues; ++other) {
        const uint32_t count = task.after[other];
        if (count == 0) continue;
        if (count > queues_[first + other].finished) {
          queues_[first + other].blocked |= 1 << queue;
          return;
        }
        ready = std::max(ready, timeline_.queues[first + other][count - 1].finish);
      }
      task.start = ready;
      if (task.cost.channel != kNoChannel) {
        if (task.multicast < 0) starts_.emplace(ready, index);
        if (task.multicast >= 0) JoinMulticast(task.multicast, index);
        return;
      }
      Finish(index, ready);
    }
  }

  // A multicast is one transfer, which starts when the last of its receivers is ready.
  void JoinMulticast(int32_t multicast, int index) {
    std::vector<int>& receivers = gathering_[multicast];
    receivers.push_back(index);
    if (std::ssize(receivers) < timeline_.receivers[multicast]) return;
    double ready = 0;
    for (const int receiver : receivers) ready = std::max(ready, Head(receiver).start);
    for (const int receiver : receivers) Head(receiver).start = ready;
    starts_.emplace(ready, index);
  }

  void EndTransfer(int index, double now) {
    const auto end = [&](int receiver) {
      Finish(receiver, now);
      runnable_.push_back(receiver);
    };
    if (Head(index).multicast < 0) return end(index);
    const auto receivers = gathering_.extract(Head(index).multicast);
    std::ranges::for_each(receivers.mapped(), end);
  }

  // `served` is when the channel, if any, had moved the last byte of the queue's first command.
  void Finish(int index, double served) {
    Task& task = Head(index);
    QueueState& state = queues_[index];
    task.release = state.release = std::max(served, task.start + task.cost.busy);
    task.finish = state.finish = std::max(state.finish, task.release + task.cost.latency);
    ++state.finished;
    for (int other = 0; state.blocked != 0; ++other, state.blocked >>= 1) {
      if ((state.blocked & 1) != 0) runnable_.push_back(index - index % kQueues + other);
    }
    double& retired = timeline_.kernels[task.kernel].retired;
    retired = std::max(retired, task.finish);
    if (--unfinished_[task.kernel] == 0) Retire();
  }

  // A kernel retires once it and every kernel before it have finished. Wakes the queues that wait.
  void Retire() {
    std::vector<KernelTiming>& kernels = timeline_.kernels;
    for (; retired_ < std::ssize(kernels) && unfinished_[retired_] == 0; ++retired_) {
      if (retired_ == 0) continue;
      kernels[retired_].retired =
          std::max(kernels[retired_].retired, kernels[retired_ - 1].retired);
    }
    for (; !awaiting_.empty() && awaiting_.top().first <= retired_; awaiting_.pop()) {
      runnable_.push_back(awaiting_.top().second);
    }
  }

  absl::Status CheckAllFinished() {
    if (!gathering_.empty()) {
      return absl::InternalError(
          absl::StrCat("deadlock in ", program_.name, ": a multicast awaits one of its cores"));
    }
    if (awaiting_.empty()) return absl::OkStatus();
    const int index = awaiting_.top().second;
    const int32_t kernel = Head(index).kernel;
    return absl::InternalError(absl::StrCat(
        "deadlock in ", program_.name, ": the ", NameOf(static_cast<Queue>(index % kQueues)),
        " queue of core ", index / kQueues, " is in kernel ", kernel, " \"",
        program_.kernels[kernel].label, "\" and awaits kernel ", awaiting_.top().first - 1));
  }

  const Spec& spec_;
  const Program& program_;
  Timeline& timeline_;
  std::vector<QueueState> queues_;
  std::vector<SharedChannel> channels_;
  std::vector<int64_t> unfinished_;  // Commands, by kernel.
  int32_t retired_ = 0;

  // A queue with commands left is in one of these, in a channel, or blocked on another queue.
  std::vector<int> runnable_;
  Heap awaiting_;  // By the number of kernels that must retire first.
  Heap starts_;    // By the time at which its transfer starts.
  absl::flat_hash_map<int32_t, std::vector<int>> gathering_;  // By multicast.
};

}  // namespace

absl::Status SimulateEvents(const Spec& spec, const Program& program, Timeline& timeline) {
  return EventLoop(spec, program, timeline).Run();
}

}  // namespace npukit::sim
