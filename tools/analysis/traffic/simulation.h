// Replays a trace on replicas of the scheduler, in simulated time.
#ifndef NPUKIT_TOOLS_ANALYSIS_TRAFFIC_SIMULATION_H_
#define NPUKIT_TOOLS_ANALYSIS_TRAFFIC_SIMULATION_H_

#include <cmath>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/serving/scheduler.h"
#include "tools/analysis/traffic/cost.h"
#include "tools/analysis/traffic/trace.h"

namespace npukit::traffic {

inline constexpr int64_t kMaxReplicas = 4096;

enum class Router : uint8_t {
  kLeastLoaded,
  kRoundRobin,

  // The replica that has cached most of the prompt, unless it is far busier than another.
  kPrefix,
};

struct Fleet {
  int64_t replicas = 1;

  // If any, these prefill, and the others decode.
  int64_t prefill_replicas = 0;
  Router router = Router::kLeastLoaded;

  // The chance that a proposed token is accepted, if those before it were.
  double acceptance_rate = 0;
  uint64_t seed = 0;
};

// One replica.
struct Server {
  serving::SchedulerOptions schedule;
  std::function<absl::StatusOr<Cost>(const serving::Step&)> cost;
  int64_t speculative_tokens = 0;

  // To send the cache of so many tokens to another replica.
  std::function<double(int64_t tokens)> transfer_seconds;
  double idle_watts = 0;
  int64_t chips = 1;
};

// Times are seconds from the request's arrival.
struct Reply {
  double PerToken(const Arrival& arrival) const {
    return arrival.new_tokens > 1 ? (last_token - first_token) / (arrival.new_tokens - 1) : 0;
  }

  bool failed = false;
  int64_t replica = -1;
  double first_token = 0;
  double last_token = 0;
  int64_t cached_tokens = 0;
  int64_t preemptions = 0;
};

// In seconds.
struct Limits {
  double first_token = INFINITY;
  double per_token = INFINITY;
  double last_token = INFINITY;
};

// Of all replicas together, as means over a span of time.
struct Load {
  double running = 0;
  double waiting = 0;
  double cache_use = 0;
};

struct Result {
  // One for each request of the trace.
  std::vector<Reply> replies;

  // Seconds between two deliveries to one request, and how often each occurred.
  std::vector<std::pair<double, int64_t>> gaps;

  double duration = 0;
  double joules = 0;
  int64_t steps = 0;
  double peak_cache_use = 0;
  std::vector<Load> load;
  double seconds_per_load = 0;

  // Requests that passed each limit.
  int64_t late_first_tokens = 0;
  int64_t slow_replies = 0;

  // If so, only those two counts and `peak_cache_use` mean anything.
  bool abandoned = false;
};

struct Watch {
  // The simulation is abandoned once more requests than `tolerated` have passed one of the limits
  // on the first token and on each later one.
  Limits limits;
  int64_t tolerated = INT64_MAX;

  // Is told now and then how many requests have ended.
  std::function<void(int64_t ended)> progress;
};

absl::StatusOr<Result> Simulate(const Trace& trace, const Server& server, const Fleet& fleet,
                                const Watch& watch = {});

}  // namespace npukit::traffic

#endif  // NPUKIT_TOOLS_ANALYSIS_TRAFFIC_SIMULATION_H_
