// The scheduler with a real model behind it. Unlike Engine it mixes chunks of prompts with
// decoding, takes blocks only as they are needed, preempts, caches prefixes and speculates. None of
// these changes a request's tokens by more than rounding does. It does no beam search.
#ifndef NPUKIT_SDK_SERVING_SERVING_ENGINE_H_
#define NPUKIT_SDK_SERVING_SERVING_ENGINE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/runtime/request.h"
#include "sdk/serving/graph_runner.h"
#include "sdk/serving/policy.h"
#include "sdk/serving/scheduler.h"

namespace npukit::serving {

struct Served {
  Completion completion;

  // Tokens of the prompt that were found in the cache.
  int64_t cached_tokens = 0;

  // From the request's arrival, by the device's clock: until it first ran, until its first token
  // and until its last. Zeros on a device that reports no time.
  double queue_seconds = 0;
  double first_token_seconds = 0;
  double last_token_seconds = 0;
};

struct EngineStats {
  int64_t running = 0;
  int64_t waiting = 0;
  int64_t blocks = 0;
  int64_t free_blocks = 0;

  // Totals since the engine began.
  int64_t steps = 0;
  int64_t mixed_runs = 0;
  int64_t prompt_tokens = 0;
  int64_t cached_tokens = 0;
  int64_t generated_tokens = 0;
  int64_t preemptions = 0;
  int64_t proposed_tokens = 0;
  int64_t accepted_tokens = 0;
  int64_t rows_sampled_on_device = 0;
};

// For one thread at a time. A request's callbacks must not call the engine.
class ServingEngine {
 public:
  // Takes over the decoders' pools. If the model was compiled with `speculative_tokens`, they are
  // proposed by `draft` or, without one, by n-gram lookup.
  static absl::StatusOr<std::unique_ptr<ServingEngine>> Create(
      LoadedDecoder model, const Policy& policy, std::optional<LoadedDecoder> draft = {});
  ~ServingEngine();

  // The most tokens that a request can have in the cache. A full cache ends its text.
  int64_t capacity() const { return scheduler_.capacity(); }

  // The device's clock, in seconds. It stands still while the device is idle.
  double Now() const;

  // Refuses a request that can never run. `arrival` is Now() from before any encoder ran for it.
  absl::StatusOr<RequestId> Submit(Request request, std::optional<double> arrival = {});

  // The next Step gives the request with the tokens that it has. Does nothing if it has ended.
  void Cancel(RequestId id);

  // Runs one step, and gives the requests that ended.
  std::vector<Served> Step();

  bool idle() const { return jobs_.empty() && ended_.empty(); }
  EngineStats stats() const;

 private:
  struct Job;

  ServingEngine(LoadedDecoder model, std::optional<LoadedDecoder> draft, const Policy& policy,
                SchedulerOptions schedule);

  absl::Status Begin(const serving::Step& step);
  absl::Status Draft(const serving::Step& step);
  absl::Status Run(const serving::Step& step);
  Feed FeedOf(const Work& work) const;
  void Choose(Job& job, const Scores& scores);
  void Conclude(const Work& work, double now);
  void End(Job& job, const absl::Status& status);

  LoadedDecoder model_;
  std::optional<LoadedDecoder> draft_;
  GraphRunner runner_;
  std::optional<GraphRunner> draft_runner_;
  Scheduler scheduler_;

  // Random, so that nobody can prepare two prompts with one hash.
  uint64_t salt_;
  std::map<RequestId, std::unique_ptr<Job>> jobs_;
  std::vector<Served> ended_;
  RequestId next_id_ = 0;
  EngineStats stats_;
};

}  // namespace npukit::serving

#endif  // NPUKIT_SDK_SERVING_SERVING_ENGINE_H_
