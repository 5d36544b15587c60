#include "tools/analysis/traffic/simulation.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <queue>
#include <random>
#include <span>
#include <tuple>

#include "sdk/base/checksum.h"
#include "sdk/base/status.h"

namespace npukit::traffic {

namespace {

using serving::Scheduler;
using serving::Work;

constexpr size_t kMostLoads = 512;

struct Job : serving::Sequence {
  int64_t index = 0;
  double last_delivery = 0;
  int64_t replica = 0;
};

uint64_t Mix(uint64_t seed, int64_t value) {
  return Checksum(std::as_bytes(std::span(&value, 1)), seed);
}

// A block that no hash id covers is the request's own, which it may find again after preemption.
std::vector<uint64_t> BlockHashes(const Arrival& arrival, int64_t index, int64_t block_size) {
  std::vector<uint64_t> hashes((arrival.prompt_tokens + arrival.new_tokens) / block_size);
  uint64_t prefix = 0;
  int64_t ids = 0;
  for (int64_t block = 0; block < std::ssize(hashes); ++block) {
    const int64_t end = (block + 1) * block_size;
    const bool shared =
        end <= std::min(arrival.prompt_tokens, std::ssize(arrival.hash_ids) * kTokensPerHash);
    while (shared && ids * kTokensPerHash < end) prefix = Mix(prefix, arrival.hash_ids[ids++]);
    hashes[block] = Mix(shared ? prefix : Mix(1, index), block);
  }
  return hashes;
}

class Simulation {
 public:
  Simulation(const Trace& trace, const Server& server, const Fleet& fleet, const Watch& watch)
      : trace_(trace),
        server_(server),
        fleet_(fleet),
        watch_(watch),
        jobs_(trace.size()),
        random_(fleet.seed) {
    for (int64_t i = 0; i < fleet.replicas + fleet.prefill_replicas; ++i)
      replicas_.push_back({Scheduler(server.schedule)});
    result_.replies.resize(trace.size());
    result_.seconds_per_load = 1.0 / 64;
  }

  absl::StatusOr<Result> Run() && {
    for (size_t next = 0; next < trace_.size() || !events_.empty();) {
      MoveClock(std::min<double>(next < trace_.size() ? trace_[next].seconds : INFINITY,
                                 events_.empty() ? INFINITY : std::get<0>(events_.top())));
      while (!events_.empty() && std::get<0>(events_.top()) <= now_) {
        const auto [time, replica, transferred] = events_.top();
        events_.pop();
        transferred < 0 ? EndStep(replica) : EndTransfer(*jobs_[transferred]);
      }
      for (; next < trace_.size() && trace_[next].seconds <= now_; ++next) Arrive(next);
      for (const int64_t replica : touched_) NPUKIT_RETURN_IF_ERROR(Resume(replica));
      touched_.clear();
      result_.abandoned =
          std::max(result_.late_first_tokens, result_.slow_replies) > watch_.tolerated;
      if (result_.abandoned) return std::move(result_);
    }
    if (ended_ != std::ssize(trace_))
      return absl::InternalError("the scheduler left requests waiting");
    result_.duration = now_;
    result_.joules += server_.idle_watts * now_ * std::ssize(replicas_);
    for (Load& load : result_.load) {
      const double span =
          std::clamp(now_ - (&load - result_.load.data()) * result_.seconds_per_load, 1e-12,
                     result_.seconds_per_load);
      load = {load.running / span, load.waiting / span, load.cache_use / span};
    }
    return std::move(result_);
  }

 private:
  struct Replica {
    Scheduler scheduler;
    const serving::Step* step = nullptr;
    double link_free = 0;
    Load load;
  };

  // The time, the replica, and the request whose cache has arrived or -1 for the end of a step.
  using Event = std::tuple<double, int64_t, int64_t>;

  static void Accumulate(const Load& part, double weight, Load& sum) {
    sum.running += part.running * weight;
    sum.waiting += part.waiting * weight;
    sum.cache_use += part.cache_use * weight;
  }

  // Until the end, the loads are integrals over time.
  void MoveClock(double time) {
    std::vector<Load>& loads = result_.load;
    double& span = result_.seconds_per_load;
    while (time >= span * kMostLoads) {
      span *= 2;
      std::vector<Load> joined((loads.size() + 1) / 2);
      for (size_t i = 0; i < loads.size(); ++i) Accumulate(loads[i], 1, joined[i / 2]);
      loads = std::move(joined);
    }
    while (now_ < time) {
      const auto at = static_cast<size_t>(now_ / span);
      if (at >= loads.size()) loads.resize(at + 1);
      const double until = std::min(time, (at + 1) * span);
      Accumulate(load_, until - now_, loads[at]);
      now_ = until;
    }
  }

  int64_t Route(const Job& job, bool prefills) {
    const int64_t first = prefills ? fleet_.replicas : 0;
    const int64_t count = prefills ? fleet_.prefill_replicas : fleet_.replicas;
    if (fleet_.router == Router::kRoundRobin) return first + turns_[prefills]++ % count;
    const auto pool = std::span(replicas_).subspan(first, count);
    const auto requests = [](const Replica& each) {
      return each.scheduler.running() + each.scheduler.waiting();
    };
    const Replica* best = &*std::ranges::min_element(pool, {}, requests);
    if (fleet_.router == Router::kPrefix && job.imported == 0) {
      const int64_t most = requests(*best) * 5 / 4 + 4;
      int64_t cached = best->scheduler.CachedTokens(job);
      for (const Replica& each : pool) {
        const int64_t own = requests(each) <= most ? each.scheduler.CachedTokens(job) : 0;
        if (own > cached) std::tie(best, cached) = std::pair(&each, own);
      }
    }
    return best - replicas_.data();
  }

  void Send(Job& job, bool prefills) {
    job.replica = Route(job, prefills);
    replicas_[job.replica].scheduler.Add(job);
    touched_.push_back(job.replica);
  }

  void Arrive(int64_t index) {
    const Arrival& arrival = trace_[index];
    // The last token is never fed back, so it needs no room.
    if (arrival.prompt_tokens + arrival.new_tokens - 1 > replicas_[0].scheduler.capacity()) {
      result_.replies[index].failed = true;
      ++ended_;
      return;
    }
    Job& job = *(jobs_[index] = std::make_unique<Job>());
    job.index = index;
    job.prompt_length = job.length = arrival.prompt_tokens;
    job.max_length = arrival.prompt_tokens + arrival.new_tokens;
    job.candidates = 1;
    job.drafts = server_.speculative_tokens;
    if (server_.schedule.prefix_cache_tokens > 0)
      job.hashes = BlockHashes(arrival, index, server_.schedule.geometry.block_size);
    Send(job, fleet_.prefill_replicas > 0);
  }

  absl::Status Resume(int64_t index) {
    Replica& replica = replicas_[index];
    Scheduler& scheduler = replica.scheduler;
    const bool was_idle = replica.step == nullptr;
    if (was_idle) replica.step = &scheduler.Plan();
    if (was_idle && !replica.step->empty()) {
      NPUKIT_ASSIGN_OR_RETURN(const Cost cost, server_.cost(*replica.step));
      events_.emplace(now_ + cost.seconds, index, -1);
      result_.joules += cost.joules;
      if (++result_.steps % 64 == 0 && watch_.progress) watch_.progress(ended_);
    }
    if (replica.step->empty()) replica.step = nullptr;
    const int64_t blocks = server_.schedule.geometry.num_blocks;
    const double use =
        blocks > 0 ? 1 - static_cast<double>(scheduler.free_blocks()) / blocks
                   : static_cast<double>(scheduler.running()) / server_.schedule.geometry.slots;
    result_.peak_cache_use = std::max(result_.peak_cache_use, use);
    Accumulate(replica.load, -1, load_);
    replica.load = {static_cast<double>(scheduler.running()),
                    static_cast<double>(scheduler.waiting()), use / std::ssize(replicas_)};
    Accumulate(replica.load, 1, load_);
    return absl::OkStatus();
  }

  void EndStep(int64_t index) {
    const serving::Step& step = *std::exchange(replicas_[index].step, nullptr);
    for (const Work& work : step.decodes) Conclude(work);
    for (const Work& work : step.prefills) Conclude(work);
    touched_.push_back(index);
  }

  void Conclude(const Work& work) {
    Job& job = *static_cast<Job*>(work.sequence);
    Replica& replica = replicas_[job.replica];
    int64_t chosen = work.wants_logits ? 1 : 0;
    while (chosen > 0 && chosen <= work.drafts &&
           static_cast<double>(random_() >> 11) * 0x1p-53 < fleet_.acceptance_rate)
      ++chosen;
    if (chosen > 0) Deliver(job);
    replica.scheduler.Advance(work, chosen);
    if (job.length == job.max_length) return End(job);
    if (chosen == 0 || job.replica < fleet_.replicas) return;
    replica.scheduler.Park(job);
    replica.link_free =
        std::max(replica.link_free, now_) + server_.transfer_seconds(job.prompt_length);
    events_.emplace(replica.link_free, job.replica, job.index);
  }

  void Deliver(Job& job) {
    const double gap = now_ - std::exchange(job.last_delivery, now_);
    if (job.length == job.prompt_length) {
      Reply& reply = result_.replies[job.index];
      reply.first_token = now_ - trace_[job.index].seconds;
      reply.cached_tokens = job.cached_tokens;
      result_.late_first_tokens += reply.first_token > watch_.limits.first_token;
    } else if (!result_.gaps.empty() && result_.gaps.back().first == gap) {
      ++result_.gaps.back().second;
    } else {
      result_.gaps.emplace_back(gap, 1);
    }
  }

  void EndTransfer(Job& job) {
    replicas_[job.replica].scheduler.Remove(job);
    touched_.push_back(job.replica);
    job.imported = job.prompt_length;
    Send(job, false);
  }

  void End(Job& job) {
    replicas_[job.replica].scheduler.Remove(job);
    Reply& reply = result_.replies[job.index];
    reply.replica = job.replica;
    reply.last_token = now_ - trace_[job.index].seconds;
    reply.preemptions = job.preemptions;
    result_.slow_replies += reply.PerToken(trace_[job.index]) > watch_.limits.per_token;
    ++ended_;
    jobs_[job.index].reset();
  }

  const Trace& trace_;
  const Server& server_;
  const Fleet& fleet_;
  const Watch& watch_;

  // Those that decode come first.
  std::vector<Replica> replicas_;
  std::vector<std::unique_ptr<Job>> jobs_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::vector<int64_t> touched_;
  std::array<int64_t, 2> turns_ = {};
  std::mt19937_64 random_;
  double now_ = 0;
  int64_t ended_ = 0;
  Load load_;
  Result result_;
};

}  // namespace

absl::StatusOr<Result> Simulate(const Trace& trace, const Server& server, const Fleet& fleet,
                                const Watch& watch) {
  if (fleet.replicas < 1 || fleet.replicas > kMaxReplicas)
    return InvalidArgument("--replicas is ", fleet.replicas, "; it must be from 1 to ",
                           kMaxReplicas);
  if (fleet.prefill_replicas < 0 || fleet.prefill_replicas > kMaxReplicas)
    return InvalidArgument("--prefill-replicas is ", fleet.prefill_replicas,
                           "; it must be from 0 to ", kMaxReplicas);
  if (std::isnan(fleet.acceptance_rate) || fleet.acceptance_rate < 0 || fleet.acceptance_rate > 1)
    return InvalidArgument("--acceptance-rate is ", fleet.acceptance_rate,
                           "; it must be from 0 to 1");
  return Simulation(trace, server, fleet, watch).Run();
}

}  // namespace npukit::traffic
