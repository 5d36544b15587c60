#include "sdk/serving/graph_runner.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "sdk/base/status.h"
#include "sdk/runtime/logits.h"
#include "sdk/runtime/serving_graphs.h"
#include "sdk/runtime/signature.h"

namespace npukit::serving {

Tensor Scores::Dense(int64_t vocab_size) const {
  if (ids.elements() == 0) return values.Reshaped({1, vocab_size});
  Tensor dense = Tensor::Uninitialized({DType::kF32, {1, vocab_size}});
  const std::span<float> row = dense.mutable_values<float>();
  std::ranges::fill(row, kForbidden);
  for (int64_t i = 0; i < ids.elements(); ++i)
    row[ids.values<int32_t>()[i]] = values.values<float>()[i];
  return dense;
}

absl::Status GraphRunner::Place(const Work& work, const Feed& feed, int64_t row,
                                StepInputs& inputs) const {
  const Sequence& sequence = *work.sequence;
  const int64_t ring = decoder_.geometry().ring_blocks;
  CacheView cache{.blocks = sequence.blocks,
                  .window_blocks = std::vector<int32_t>(ring),
                  .length = work.start,
                  .encoder_slot = sequence.slot,
                  .encoder_range = sequence.encoder_range,
                  .adapter = options_.is_draft ? 0 : sequence.adapter,
                  .state_slot = sequence.slot};
  std::iota(cache.window_blocks.begin(), cache.window_blocks.end(), sequence.slot * ring);
  NPUKIT_RETURN_IF_ERROR(decoder_.CheckTokens(cache, feed.tokens));
  NPUKIT_RETURN_IF_ERROR(decoder_.CheckBlocks(cache, feed.tokens));
  inputs.Place(row, decoder_.Complete(cache, feed.tokens), feed.rope_length, cache);
  return absl::OkStatus();
}

absl::Status GraphRunner::Execute(const GraphRun& run,
                                  absl::FunctionRef<Feed(const Work&)> feed) const {
  const LoadedModule& module = decoder_.module_;
  const LoadedModule::Signature& signature = *module.inputs(*run.graph);
  const bool has_chunk = run.chunk.sequence != nullptr;
  MixedSignature parts;
  if (has_chunk && run.rows > 0) {
    NPUKIT_ASSIGN_OR_RETURN(parts, MixedSignature::Split(signature, run.rows, run.chunk_tokens));
  } else {
    (has_chunk ? parts.chunk : parts.decode) = signature;
  }
  StepInputs rows(parts.decode, decoder_.geometry());
  StepInputs chunk(parts.chunk, decoder_.geometry());
  for (int64_t row = 0; row < std::ssize(run.decodes); ++row)
    NPUKIT_RETURN_IF_ERROR(Place(run.decodes[row], feed(run.decodes[row]), row, rows));
  if (!has_chunk) return module.Execute(*run.graph, rows.tensors());
  NPUKIT_RETURN_IF_ERROR(Place(run.chunk, feed(run.chunk), 0, chunk));
  if (run.rows == 0) return module.Execute(*run.graph, chunk.tensors());
  return module.Execute(
      *run.graph, JoinMixedInputs(rows.tensors(), chunk.tensors(), run.rows, run.chunk.tokens));
}

std::vector<GraphRunner::Wanted> GraphRunner::WantedRows(const GraphRun& run) const {
  std::vector<Wanted> wanted;
  const auto add = [&](const Work& work, int64_t first_row) {
    if (!work.wants_logits) return;
    int64_t candidates = options_.is_draft ? 1 : work.sequence->candidates;
    if (!options_.device_sampling || candidates > TopCandidates::kMost) candidates = 0;
    for (int64_t i = 0; i <= work.drafts; ++i)
      wanted.push_back({first_row + i, work.sequence, candidates});
  };
  for (int64_t row = 0; row < std::ssize(run.decodes); ++row)
    add(run.decodes[row], row * run.row_tokens);
  add(run.chunk, run.ChunkRow());
  return wanted;
}

absl::Status GraphRunner::ReadCandidates(const Buffer& logits, int64_t rows,
                                         std::span<const Wanted> wanted, std::span<Scores> scores) {
  // Copying one row takes less time than another run.
  if (std::ranges::count_if(wanted, &Wanted::candidates) < 2) return absl::OkStatus();
  const int64_t vocab_size = decoder_.vocab_size();
  const bool all_greedy = std::ranges::max(wanted, {}, &Wanted::candidates).candidates == 1;
  const int64_t count = all_greedy ? 1 : std::min(TopCandidates::kMost, vocab_size);
  NPUKIT_ASSIGN_OR_RETURN(const std::optional<TopCandidates::Result> top,
                          top_.Pick(logits, rows, count));
  for (size_t i = 0; top.has_value() && i < wanted.size(); ++i) {
    const auto [row, sequence, candidates] = wanted[i];
    const std::span<const float> values = top->scores.Row(row).values<float>();
    // The device ranks a NaN first and the host last. And every token that ties with the last one
    // to be sampled from must be among the candidates.
    if (candidates == 0 || candidates > count || std::isnan(values[0]) ||
        (candidates > 1 && values.back() >= values[candidates - 2])) {
      continue;
    }
    scores[i] = {sequence, top->scores.Row(row), top->ids.Row(row)};
    for (const int32_t id : scores[i].ids.values<int32_t>()) {
      if (id < 0 || id >= vocab_size)
        return absl::InternalError(absl::StrCat("the device's top_k gave the index ", id));
    }
    ++rows_sampled_on_device_;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Scores>> GraphRunner::Run(const GraphRun& run,
                                                     absl::FunctionRef<Feed(const Work&)> feed) {
  NPUKIT_RETURN_IF_ERROR(Execute(run, feed));
  const std::vector<Wanted> wanted = WantedRows(run);
  std::vector<Scores> scores(wanted.size());
  if (wanted.empty()) return scores;
  const Buffer& logits = *decoder_.module_.output(*run.graph, signature::kLogits);
  NPUKIT_RETURN_IF_ERROR(ReadCandidates(logits, run.logit_rows, wanted, scores));
  // The other rows are copied whole, and neighbours in one transfer.
  for (size_t first = 0, end = 0; first < wanted.size(); first = end) {
    end = first + 1;
    if (scores[first].sequence != nullptr) continue;
    while (end < wanted.size() && scores[end].sequence == nullptr &&
           wanted[end].row == wanted[end - 1].row + 1)
      ++end;
    Tensor rows = Tensor::Uninitialized(
        {DType::kF32, {static_cast<int64_t>(end - first), decoder_.vocab_size()}});
    NPUKIT_RETURN_IF_ERROR(
        logits.Read(wanted[first].row * rows.Row(0).type().bytes(), rows.mutable_bytes()));
    for (size_t i = first; i < end; ++i) scores[i] = {wanted[i].sequence, rows.Row(i - first)};
  }
  return scores;
}

}  // namespace npukit::serving
