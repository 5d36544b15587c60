#include "sdk/runtime/step_inputs.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

void Put(std::span<int32_t> target, std::span<const int32_t> values) {
  std::copy_n(values.begin(), std::min(target.size(), values.size()), target.begin());
}

// The first key that a query sees through a window. Masked tokens hold no key, but they count
// towards the window, as they do in transformers.
int64_t WindowStart(const CacheView& cache, int64_t window) {
  const int64_t first_token = cache.length + std::ssize(cache.masked) - window + 1;
  int64_t skipped = 0;
  while (skipped < std::ssize(cache.masked) && cache.masked[skipped] + skipped < first_token)
    ++skipped;
  return std::max<int64_t>(first_token - skipped, 0);
}

}  // namespace

StepInputs::StepInputs(const LoadedModule::Signature& signature, const CacheGeometry& geometry)
    : geometry_(geometry) {
  for (const auto& [name, type] : signature) {
    Tensor& tensor = tensors_[name] = Tensor::Zeros(type);
    if (name == signature::kIds || name.ends_with(signature::Slots("")) ||
        name.ends_with(signature::BlockTable(""))) {
      std::ranges::fill(tensor.mutable_values<int32_t>(), -1);
    }
  }
}

template <typename T>
std::span<T> StepInputs::Row(std::string_view name, int64_t row) {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) return {};
  return found->second.Rows(row, 1).mutable_values<T>();
}

void StepInputs::PlaceEmbeddings(int64_t row, const Tokens& tokens) {
  const std::span<float> target = Row<float>(signature::kEmbeddings, row);
  int64_t next = 0;
  for (int64_t t = 0; t < tokens.size(); ++t) {
    if (tokens.ids[t] != kEmbeddedToken) continue;
    const std::span<const float> values = tokens.embeddings.Rows(next++, 1).values<float>();
    std::ranges::copy(values, target.begin() + t * std::ssize(values));
  }
}

void StepInputs::PlaceRecurrence(int64_t row, const Tokens& tokens, const CacheView& cache) {
  Put(Row(signature::kSources, row), std::array{cache.length == 0 ? -1 : cache.state_slot});
  Put(Row(signature::kTargets, row), std::array{cache.state_slot});
  Put(Row(signature::kLengths, row), std::array{static_cast<int32_t>(tokens.size())});
  Put(Row(signature::kVisible, row),
      tokens.mask.empty() ? std::vector<int32_t>(tokens.size(), 1) : tokens.mask);
  const std::span<int32_t> history = Row(signature::kHistorySlots, row);
  std::iota(history.begin(), history.end(), cache.state_slot * std::ssize(history));
}

void StepInputs::Place(int64_t row, const Tokens& tokens, int32_t rope_length, CacheView& cache) {
  using signature::kCrossCache, signature::kFullCache, signature::kWindowCache;
  const auto visible = [&](int64_t t) { return tokens.mask.empty() || tokens.mask[t] != 0; };
  const auto slot_in = [&](const std::vector<int32_t>& table, int64_t width) {
    const int64_t size = geometry_.block_size;
    return static_cast<int32_t>(table[cache.length / size % width] * size + cache.length % size);
  };
  if (geometry_.recurrent) PlaceRecurrence(row, tokens, cache);
  std::vector<int32_t> full_slots(tokens.size(), -1);
  std::vector<int32_t> window_slots(tokens.size(), -1);
  std::vector<int32_t> full_spans;
  std::vector<int32_t> window_spans;
  std::vector<int32_t> cross_spans;
  const auto append = [](std::vector<int32_t>& spans, int64_t begin, int64_t end) {
    spans.insert(spans.end(), {static_cast<int32_t>(begin), static_cast<int32_t>(end)});
  };
  auto range = tokens.bidirectional.begin();
  for (int64_t t = 0; t < tokens.size(); ++t) {
    if (range != tokens.bidirectional.end() && t == range->end) ++range;
    const bool sees_ahead = range != tokens.bidirectional.end() && t >= range->begin;
    int64_t end = cache.length;
    for (int64_t seen = t; seen < (sees_ahead ? range->end : t + 1); ++seen) end += visible(seen);
    append(full_spans, 0, end);
    append(window_spans, geometry_.window == 0 ? 0 : WindowStart(cache, geometry_.window), end);
    append(cross_spans, cache.encoder_range.begin, cache.encoder_range.end);
    if (!visible(t)) {
      cache.masked.push_back(cache.length);
      continue;
    }
    if (geometry_.num_blocks > 0) full_slots[t] = slot_in(cache.blocks, std::ssize(cache.blocks));
    if (geometry_.window > 0) window_slots[t] = slot_in(cache.window_blocks, geometry_.ring_blocks);
    ++cache.length;
    cache.position_offset = tokens.positions[t] + int64_t{1} - cache.length;
  }

  Put(Row(signature::kIds, row), tokens.ids);
  Put(Row(signature::kLive, row), std::vector<int32_t>(tokens.size(), 1));
  Put(Row(signature::kPositions, row), tokens.positions);
  for (int64_t axis = 0; axis < std::ssize(tokens.axis_positions); ++axis)
    Put(Row(signature::AxisPositions(axis), row), tokens.axis_positions[axis]);
  Put(Row(signature::kRopeLengths, row), std::array{rope_length});
  Put(Row(signature::kAdapters, row), std::array{cache.adapter});
  Put(Row(signature::kLastIndex, row), std::array{static_cast<int32_t>(tokens.size() - 1)});
  Put(Row(signature::Slots(kFullCache), row), full_slots);
  Put(Row(signature::Spans(kFullCache), row), full_spans);
  Put(Row(signature::BlockTable(kFullCache), row), cache.blocks);
  Put(Row(signature::Slots(kWindowCache), row), window_slots);
  Put(Row(signature::Spans(kWindowCache), row), window_spans);
  Put(Row(signature::BlockTable(kWindowCache), row), cache.window_blocks);
  Put(Row(signature::Spans(kCrossCache), row), cross_spans);
  Put(Row(signature::BlockTable(kCrossCache), row), std::array{cache.encoder_slot});
  PlaceEmbeddings(row, tokens);
}

}  // namespace npukit
