#include "sdk/serving/scheduler.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "absl/log/check.h"

namespace npukit::serving {

namespace {

bool Decodes(const Sequence& sequence, int64_t start) {
  return start >= sequence.prompt_length && start + 1 == sequence.length;
}

}  // namespace

Scheduler::Scheduler(SchedulerOptions options)
    : options_(std::move(options)),
      cache_(options_.geometry.num_blocks,
             options_.prefix_cache_tokens / options_.geometry.block_size),
      free_slots_(options_.geometry.slots) {
  CHECK(options_.token_budget > 0 || options_.prefill_graphs.has_value());
  std::iota(free_slots_.rbegin(), free_slots_.rend(), 0);
}

int64_t Scheduler::capacity() const {
  const CacheGeometry& geometry = options_.geometry;
  if (geometry.num_blocks == 0) return geometry.max_seq_len;
  return std::min(geometry.max_seq_len, geometry.num_blocks * geometry.block_size);
}

void Scheduler::Add(Sequence& sequence) {
  CHECK(sequence.length < sequence.max_length && sequence.max_length <= capacity() + 1);
  if (options_.prefix_cache_tokens == 0) sequence.hashes.clear();
  waiting_.push_back(&sequence);
}

int64_t Scheduler::PrefillEnd(const Sequence& sequence, int64_t start) const {
  if (!options_.prefill_graphs.has_value()) return std::min(sequence.length, start + budget_);
  const auto next = [&](int64_t from, int64_t limit) {
    return options_.prefill_graphs
        ->Next(from, sequence.length, sequence.whole, std::min(limit, options_.max_chunk))
        .end;
  };
  if (options_.token_budget == 0) return step_.prefills.empty() ? next(start, INT64_MAX) : start;
  // Whole chunks, for as long as they fit the budget.
  int64_t end = start;
  while (end < sequence.length) {
    const int64_t further = next(end, INT64_MAX);
    if (further - start > budget_) break;
    end = further;
  }
  if (end > start || !step_.prefills.empty() || budget_ <= 0) return end;
  // Not even one does. The step's first prompt still advances, by a smaller or a padded chunk.
  end = std::min(next(start, budget_), start + budget_);
  for (const TokenRange& range : sequence.whole) {
    if (range.begin < end && end < range.end) end = range.begin > start ? range.begin : range.end;
  }
  return end;
}

Work Scheduler::NextWork(Sequence& sequence, int64_t start) const {
  if (budget_ <= 0) return {};
  if (!Decodes(sequence, start)) {
    const int64_t end = PrefillEnd(sequence, start);
    return {&sequence, start, end - start, 0, end == sequence.length};
  }
  const int64_t drafts =
      std::min({sequence.drafts, budget_ - 1, sequence.max_length - sequence.length - 1});
  return {&sequence, start, 1 + drafts, drafts, true};
}

void Scheduler::Take(const Work& work) {
  Sequence& sequence = *work.sequence;
  const int64_t needed = options_.geometry.BlocksFor(work.end());
  while (std::ssize(sequence.blocks) < needed) sequence.blocks.push_back(cache_.Acquire());
  (Decodes(sequence, work.start) ? step_.decodes : step_.prefills).push_back(work);
  budget_ -= work.tokens;
}

int64_t Scheduler::CachedTokens(const Sequence& sequence) const {
  const int64_t size = options_.geometry.block_size;
  // The last token is always computed, for its logits.
  const int64_t most = std::min(std::ssize(sequence.hashes), (sequence.length - 1) / size);
  int64_t hits = 0;
  while (hits < most && cache_.Find(sequence.hashes[hits]) >= 0) ++hits;
  for (const TokenRange& range : sequence.whole | std::views::reverse) {
    if (range.begin < hits * size && hits * size < range.end) hits = range.begin / size;
  }
  return hits * size;
}

bool Scheduler::Admit(Sequence& sequence) {
  const CacheGeometry& geometry = options_.geometry;
  const int64_t cached = CachedTokens(sequence);
  const Work work = NextWork(sequence, std::max(cached, sequence.imported));
  if (work.tokens == 0) return false;
  const auto hits = std::span(sequence.hashes).first(cached / geometry.block_size);
  int64_t needed = geometry.BlocksFor(std::max(sequence.length, work.end()));
  for (const uint64_t hash : hits) needed -= !cache_.is_idle(cache_.Find(hash));
  if (needed > cache_.available()) return false;

  for (const uint64_t hash : hits) cache_.Share(sequence.blocks.emplace_back(cache_.Find(hash)));
  sequence.published = std::ssize(hits);
  sequence.computed = work.start;
  sequence.imported = 0;
  if (sequence.preemptions == 0) sequence.cached_tokens = cached;
  sequence.slot = free_slots_.back();
  free_slots_.pop_back();
  running_.push_back(&sequence);
  Take(work);
  return true;
}

void Scheduler::PreemptNewest() {
  Sequence& sequence = *running_.back();
  running_.pop_back();
  Release(sequence);
  sequence.computed = 0;
  ++sequence.preemptions;
  ++preemptions_;
  waiting_.push_front(&sequence);
}

const Step& Scheduler::Plan() {
  step_.decodes.clear();
  step_.prefills.clear();
  budget_ = options_.token_budget > 0 ? options_.token_budget : INT32_MAX;
  const int64_t earlier_preemptions = preemptions_;
  // While a prompt is unfinished no other starts, since it counts on the blocks that are free.
  bool unfinished = false;
  for (size_t i = 0; i < running_.size(); ++i) {
    const Work work = NextWork(*running_[i], running_[i]->computed);
    unfinished |= !work.wants_logits;
    if (work.tokens == 0) continue;
    const int64_t missing =
        options_.geometry.BlocksFor(work.end()) - std::ssize(work.sequence->blocks);
    while (missing > cache_.available() && i < running_.size()) PreemptNewest();
    if (i < running_.size()) Take(work);
  }
  while (!unfinished && preemptions_ == earlier_preemptions && !waiting_.empty() &&
         !free_slots_.empty() && Admit(*waiting_.front())) {
    waiting_.pop_front();
    unfinished = !step_.prefills.empty() && !step_.prefills.back().wants_logits;
  }
  return step_;
}

void Scheduler::Advance(const Work& work, int64_t chosen) {
  Sequence& sequence = *work.sequence;
  sequence.computed = work.end() - work.drafts + std::max<int64_t>(chosen - 1, 0);
  if (sequence.length <= options_.recompute_length &&
      sequence.length + chosen > options_.recompute_length)
    sequence.computed = 0;
  sequence.length += chosen;
  if (options_.prefix_cache_tokens == 0) return;
  const int64_t size = options_.geometry.block_size;
  const int64_t hashed = std::min(std::ssize(sequence.hashes), std::ssize(sequence.blocks));
  for (int64_t& i = sequence.published; i < hashed && (i + 1) * size <= sequence.computed; ++i)
    cache_.Publish(sequence.blocks[i], sequence.hashes[i]);
}

void Scheduler::Release(Sequence& sequence) {
  // The end of a prefix is released first, and so is forgotten before its start.
  for (const int32_t block : sequence.blocks | std::views::reverse) cache_.Release(block);
  sequence.blocks.clear();
  free_slots_.push_back(std::exchange(sequence.slot, -1));
}

void Scheduler::Park(Sequence& sequence) { std::erase(running_, &sequence); }

void Scheduler::Remove(Sequence& sequence) {
  if (sequence.slot < 0) {
    std::erase(waiting_, &sequence);
    return;
  }
  Park(sequence);
  Release(sequence);
}

}  // namespace npukit::serving
