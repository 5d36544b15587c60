// Continuous batching: which tokens of which sequences the next step computes, and in which blocks.
// It neither runs a step nor reads a clock. ServingEngine gives its steps to a model, and the
// traffic simulator to a model of their cost.
//
//   scheduler.Add(sequence);
//   const Step& step = scheduler.Plan();
//   ... run it, and for each Work in it:
//   scheduler.Advance(work, tokens_chosen);
//   if (finished) scheduler.Remove(sequence);
#ifndef NPUKIT_SDK_SERVING_SCHEDULER_H_
#define NPUKIT_SDK_SERVING_SCHEDULER_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "sdk/runtime/cache_geometry.h"
#include "sdk/runtime/prefill_graphs.h"
#include "sdk/serving/block_cache.h"
#include "sdk/serving/step.h"

namespace npukit::serving {

struct SchedulerOptions {
  CacheGeometry geometry;

  // The most tokens in a step. With 0, a step decodes every sequence and prefills one chunk.
  int64_t token_budget = 0;

  // Prompts are cut to the sizes of these graphs. Without them, which needs a budget, a prompt is
  // cut wherever the budget ends.
  std::optional<PrefillGraphs> prefill_graphs;

  // Passed over as a size of chunk if it is larger than this.
  int64_t max_chunk = INT64_MAX;

  // The most tokens that stay cached after their sequences have ended.
  int64_t prefix_cache_tokens = INT64_MAX;

  // As Decoder::recompute_length.
  int64_t recompute_length = 0;
};

// First come, first served. Running sequences get their tokens first, and blocks only as they need
// them. When none is free, the newest sequence loses its blocks and waits to be computed again.
// A waiting sequence starts once all the tokens that it has so far would fit.
class Scheduler {
 public:
  explicit Scheduler(SchedulerOptions options);

  // The most tokens that a sequence can have in the cache, even alone.
  int64_t capacity() const;

  // The sequence must keep its address until it is removed, and `max_length` may pass capacity()
  // only by the last token, which is never fed back.
  void Add(Sequence& sequence);

  // Valid until the next call. Every Work in it must be advanced, or its sequence removed, by then.
  const Step& Plan();

  // `chosen` is 0 for work that wants no logits, and otherwise one more than the accepted drafts.
  void Advance(const Work& work, int64_t chosen);

  // Gives the sequence no more work. It keeps its slot and blocks until it is removed.
  void Park(Sequence& sequence);
  void Remove(Sequence& sequence);

  // The tokens of `sequence` that it would find in the cache.
  int64_t CachedTokens(const Sequence& sequence) const;

  const SchedulerOptions& options() const { return options_; }
  int64_t running() const { return std::ssize(running_); }
  int64_t waiting() const { return std::ssize(waiting_); }
  int64_t free_blocks() const { return cache_.available(); }
  int64_t preemptions() const { return preemptions_; }

 private:
  // What fits of the sequence's next tokens, were the first `start` computed. It may be none.
  Work NextWork(Sequence& sequence, int64_t start) const;
  int64_t PrefillEnd(const Sequence& sequence, int64_t start) const;

  bool Admit(Sequence& sequence);
  void Take(const Work& work);
  void PreemptNewest();
  void Release(Sequence& sequence);

  SchedulerOptions options_;
  BlockCache cache_;
  std::vector<int32_t> free_slots_;

  // Both oldest first.
  std::vector<Sequence*> running_;
  std::deque<Sequence*> waiting_;
  int64_t preemptions_ = 0;

  Step step_;
  int64_t budget_ = 0;
};

}  // namespace npukit::serving

#endif  // NPUKIT_SDK_SERVING_SCHEDULER_H_
