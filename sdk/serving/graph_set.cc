#include "sdk/serving/graph_set.h"

#include <algorithm>
#include <utility>

#include "sdk/base/status.h"
#include "sdk/runtime/serving_graphs.h"
#include "sdk/runtime/signature.h"
#include "sdk/runtime/signature_check.h"

namespace npukit::serving {

absl::StatusOr<GraphSet> GraphSet::Of(const Package& package) {
  const CompileOptions& options = package.options;
  if (package.program.has_value() || options.output == DecoderOutput::kHiddenStates)
    return InvalidArgument("this model generates no tokens");
  NPUKIT_RETURN_IF_ERROR(CheckSignatures(package));
  GraphSet set;
  set.prefills_ = PrefillGraphs(package);
  set.speculative_tokens_ = options.speculative_tokens;
  set.all_logits_ = options.all_logits;
  set.has_prefill_ = package.decoder.FindGraph(signature::kPrefill) != nullptr;
  for (const int64_t rows : options.decoder_batch_sizes) {
    set.decodes_.push_back({rows, 0, signature::Decode(rows)});
    set.verifiers_.push_back({rows, 0, signature::Verify(rows)});
    for (const int64_t chunk : ChunkSizes(options)) {
      std::string name = signature::Mixed(rows, chunk);
      if (package.decoder.FindGraph(name) != nullptr)
        set.mixed_.push_back({rows, chunk, std::move(name)});
    }
  }
  const Graph& decode = *package.decoder.FindGraph(set.decodes_[0].name);
  set.replays_token_by_token_ =
      package.facts.recompute_length == 0 &&
      std::ranges::count(decode.nodes, signature::kRopeLengths, &Node::name) > 0;
  set.why_no_prefix_caching_ = WhyNoPrefixCaching(decode);
  set.why_no_speculation_ = WhyNoSpeculation(decode);
  set.why_no_mixed_steps_ = WhyNoMixedSteps(decode);
  if (set.mixed_.empty() && set.why_no_mixed_steps_.empty())
    set.why_no_mixed_steps_ = "the package was compiled without `mixed_steps`";
  return set;
}

GraphRun GraphSet::Decoding(std::vector<Work> decodes) const {
  const bool verifies = std::ranges::any_of(decodes, &Work::drafts);
  const Batch& batch = *std::ranges::lower_bound(verifies ? verifiers_ : decodes_,
                                                 std::ssize(decodes), {}, &Batch::rows);
  const int64_t tokens = verifies ? speculative_tokens_ + 1 : 1;
  return {.graph = &batch.name,
          .rows = batch.rows,
          .row_tokens = tokens,
          .logit_rows = batch.rows * tokens,
          .decodes = std::move(decodes)};
}

void GraphSet::AddChunks(const Work& work, int64_t max_chunk, std::vector<GraphRun>& runs) const {
  const Sequence& sequence = *work.sequence;
  int64_t chunked_end =
      replays_token_by_token_ ? std::min(work.end(), sequence.prompt_length) : work.end();
  if (!has_prefill_) chunked_end = 0;
  for (int64_t start = work.start, end = 0; start < work.end(); start = end) {
    const Chunk chunk = start < chunked_end
                            ? prefills_.Next(start, chunked_end, sequence.whole, max_chunk)
                            : Chunk{nullptr, start + 1};
    end = chunk.end;
    const Work piece{work.sequence, start, end - start, 0, work.wants_logits && end == work.end()};
    if (chunk.graph == nullptr) {
      runs.push_back(Decoding({piece}));
      continue;
    }
    runs.push_back({.graph = piece.wants_logits ? &chunk.graph->name : &chunk.graph->headless_name,
                    .chunk_tokens = chunk.graph->tokens,
                    .logit_rows = all_logits_ ? chunk.graph->tokens : 1,
                    .chunk = piece});
  }
}

std::vector<GraphRun> GraphSet::Plan(const Step& step, int64_t max_chunk) const {
  std::vector<GraphRun> runs;
  for (const Work& work : step.prefills) AddChunks(work, max_chunk, runs);
  if (step.decodes.empty()) return runs;
  GraphRun decoding = Decoding(step.decodes);
  const auto mixed = std::ranges::find_if(mixed_, [&](const Batch& batch) {
    return !runs.empty() && batch.chunk_tokens == runs[0].chunk_tokens &&
           batch.rows >= decoding.rows;
  });
  if (mixed == mixed_.end() || decoding.row_tokens > 1) {
    runs.insert(runs.begin(), std::move(decoding));
    return runs;
  }
  runs[0].graph = &mixed->name;
  runs[0].rows = mixed->rows;
  runs[0].logit_rows = mixed->rows + 1;
  runs[0].decodes = std::move(decoding.decodes);
  return runs;
}

Step DraftPass(const Step& step, int64_t pass) {
  Step draft;
  for (const Work& work : step.decodes) {
    if (pass <= work.drafts)
      draft.decodes.push_back({work.sequence, work.start + pass, 1, 0, pass < work.drafts});
  }
  if (pass == 0) draft.prefills = step.prefills;
  for (Work& work : draft.prefills) work.wants_logits = false;
  return draft;
}

}  // namespace npukit::serving
