#include "sdk/runtime/sequences.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "sdk/base/status.h"

namespace npukit {
namespace {

// The logical blocks that `tokens` are written to. Masked tokens take no room.
TokenRange BlocksWritten(const CacheGeometry& geometry, const CacheView& cache,
                         const Tokens& tokens) {
  const int64_t added = tokens.Visible();
  if (added == 0) return {};
  return {cache.length / geometry.block_size, geometry.Covering(cache.length + added)};
}

}  // namespace

Sequences::Sequences(Decoder& decoder)
    : decoder_(decoder),
      full_(decoder.geometry().num_blocks),
      window_(decoder.geometry().num_window_blocks()),
      encoder_(decoder.geometry().slots),
      states_(decoder.geometry().slots) {}

absl::StatusOr<Sequences::Sequence*> Sequences::Find(SequenceId id) {
  const auto found = live_.find(id);
  if (found == live_.end())
    return absl::NotFoundError(absl::StrCat("sequence ", id, " is not open"));
  return &found->second;
}

absl::Status Sequences::CheckSlot() const {
  if (free_slots() > 0) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "all ", live_.size(), " slots are in use; close a sequence or raise batch_size"));
}

absl::Status Sequences::Exhausted(int64_t needed) const {
  return absl::ResourceExhaustedError(absl::StrCat(
      "the KV pool is exhausted: ", needed, " more blocks are needed and ", free_blocks(), " of ",
      decoder_.geometry().num_blocks, " are free; close a sequence or raise kvcache_num_blocks"));
}

absl::StatusOr<SequenceId> Sequences::Open(const SequenceOptions& options) {
  NPUKIT_RETURN_IF_ERROR(CheckSlot());
  if (options.encoder_adapter.value_or(options.adapter) != options.adapter) {
    return InvalidArgument("the encoder ran with adapter id ", *options.encoder_adapter,
                           ", and the sequence has ", options.adapter,
                           "; give the encoder the same `adapter_ids`");
  }
  CacheView cache{.encoder_range = options.encoder_range, .adapter = options.adapter};
  if (decoder_.geometry().encoder_length > 0) {
    cache.encoder_slot = encoder_.Acquire();
    absl::Status status =
        decoder_.WriteEncoderSlot(cache.encoder_slot, options.encoder_states, options.adapter);
    if (!status.ok()) {
      encoder_.Release(cache.encoder_slot);
      return status;
    }
  }
  if (decoder_.geometry().recurrent) cache.state_slot = states_.Acquire();
  live_[next_id_] = {std::move(cache)};
  return next_id_++;
}

absl::StatusOr<SequenceId> Sequences::Fork(SequenceId parent, const ForkOptions& options) {
  NPUKIT_ASSIGN_OR_RETURN(const Sequence* source, Find(parent));
  NPUKIT_RETURN_IF_ERROR(CheckSlot());
  const CacheGeometry& geometry = decoder_.geometry();
  Sequence child = *source;
  CacheView& cache = child.cache;
  const int64_t length = options.length.value_or(cache.length);
  if (length < 0 || length > cache.length) {
    return InvalidArgument("cannot keep ", length, " tokens of a sequence of ", cache.length);
  }
  if (length > 0 && std::max<int64_t>(length - geometry.window + 1, 0) < child.oldest_key) {
    return InvalidArgument("cannot keep ", length,
                           " tokens: the sliding window has moved past them");
  }
  if (geometry.recurrent && length > 0 && length < cache.length) {
    return InvalidArgument("cannot keep ", length, " tokens: the recurrent state has taken in all ",
                           cache.length);
  }
  if (length < cache.length) std::erase_if(cache.masked, [&](int64_t at) { return at >= length; });
  if (length == 0) child.oldest_key = 0;
  cache.length = length;
  cache.blocks.resize(geometry.BlocksFor(length));
  cache.window_blocks.resize(geometry.WindowBlocksFor(length));
  if (options.copy && std::ssize(cache.blocks) > free_blocks())
    return Exhausted(std::ssize(cache.blocks));

  for (const int32_t block : cache.blocks) full_.Share(block);
  for (const int32_t block : cache.window_blocks) window_.Share(block);
  if (cache.encoder_slot >= 0) encoder_.Share(cache.encoder_slot);
  const SequenceId id = next_id_++;
  CacheView& stored = (live_[id] = std::move(child)).cache;
  absl::Status status;
  if (geometry.recurrent) {
    // Every step rewrites a state, so sharing it would save nothing.
    stored.state_slot = states_.Acquire();
    status = decoder_.CopyBlock(CacheKind::kRecurrent, source->cache.state_slot, stored.state_slot);
  }
  for (int64_t i = 0; options.copy && i < geometry.Covering(length); ++i) {
    if (i < std::ssize(stored.blocks)) status.Update(Own(CacheKind::kFull, stored, i));
    if (i < std::ssize(stored.window_blocks)) status.Update(Own(CacheKind::kWindow, stored, i));
  }
  if (status.ok()) return id;
  Close(id);
  return status;
}

void Sequences::Close(SequenceId id) {
  const auto entry = live_.extract(id);
  if (entry.empty()) return;
  const CacheView& cache = entry.mapped().cache;
  for (const int32_t block : cache.blocks) full_.Release(block);
  for (const int32_t block : cache.window_blocks) window_.Release(block);
  if (cache.encoder_slot >= 0) encoder_.Release(cache.encoder_slot);
  if (cache.state_slot >= 0) states_.Release(cache.state_slot);
}

absl::Status Sequences::Own(CacheKind kind, CacheView& cache, int64_t entry) {
  BlockPool& pool = kind == CacheKind::kFull ? full_ : window_;
  std::vector<int32_t>& table = kind == CacheKind::kFull ? cache.blocks : cache.window_blocks;
  if (entry == std::ssize(table)) table.push_back(pool.Acquire());
  if (pool.users(table[entry]) == 1) return absl::OkStatus();
  const int32_t shared = std::exchange(table[entry], pool.Acquire());
  pool.Release(shared);
  return decoder_.CopyBlock(kind, shared, table[entry]);
}

absl::Status Sequences::Reserve(std::span<Sequence* const> sequences,
                                std::span<const Tokens> tokens) {
  const CacheGeometry& geometry = decoder_.geometry();
  // Only this pool can run out: the window pool has a whole ring for every slot.
  int64_t needed = 0;
  std::map<int32_t, int> leavers;
  for (size_t i = 0; i < sequences.size(); ++i) {
    const CacheView& cache = sequences[i]->cache;
    NPUKIT_RETURN_IF_ERROR(decoder_.CheckTokens(cache, tokens[i]));
    const auto [begin, end] = BlocksWritten(geometry, cache, tokens[i]);
    for (int64_t entry = begin; entry < end && geometry.num_blocks > 0; ++entry) {
      // Of the sequences that write to a shared block, the last needs no copy, and keeps the block.
      needed += entry >= std::ssize(cache.blocks) ||
                ++leavers[cache.blocks[entry]] < full_.users(cache.blocks[entry]);
    }
  }
  if (needed > free_blocks()) return Exhausted(needed);
  for (size_t i = 0; i < sequences.size(); ++i) {
    Sequence& sequence = *sequences[i];
    const auto [begin, end] = BlocksWritten(geometry, sequence.cache, tokens[i]);
    for (int64_t entry = begin; entry < end; ++entry) {
      if (geometry.num_blocks > 0)
        NPUKIT_RETURN_IF_ERROR(Own(CacheKind::kFull, sequence.cache, entry));
      if (geometry.window == 0) continue;
      NPUKIT_RETURN_IF_ERROR(Own(CacheKind::kWindow, sequence.cache, entry % geometry.ring_blocks));
      sequence.oldest_key = std::max(
          sequence.oldest_key,
          std::min((entry + 1) * geometry.block_size, sequence.cache.length + tokens[i].size()) -
              geometry.ring_blocks * geometry.block_size);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<TensorMap> Sequences::Prefill(SequenceId id, const Tokens& tokens) {
  NPUKIT_ASSIGN_OR_RETURN(Sequence* const sequence, Find(id));
  NPUKIT_RETURN_IF_ERROR(Reserve({&sequence, 1}, {&tokens, 1}));
  return decoder_.Prefill(sequence->cache, tokens);
}

absl::StatusOr<TensorMap> Sequences::Decode(std::span<const SequenceId> ids,
                                            std::span<const Tokens> tokens) {
  if (ids.size() != tokens.size())
    return InvalidArgument("a decode step takes one token a sequence");
  std::vector<Sequence*> sequences;
  std::vector<CacheView*> caches;
  for (const SequenceId id : ids) {
    if (std::ranges::count(ids, id) > 1) return InvalidArgument("sequence ", id, " is named twice");
    NPUKIT_ASSIGN_OR_RETURN(sequences.emplace_back(), Find(id));
    caches.push_back(&sequences.back()->cache);
  }
  NPUKIT_RETURN_IF_ERROR(Reserve(sequences, tokens));
  return decoder_.Decode(caches, tokens);
}

}  // namespace npukit
