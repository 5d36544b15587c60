#include "tools/analysis/traffic/step_costs.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>

#include "sdk/base/status.h"
#include "tools/analysis/timing_only.h"
#include "tools/analysis/traffic/interpolation.h"

namespace npukit::traffic {

namespace {

using serving::GraphRun;
using serving::Sequence;
using serving::Work;

constexpr auto kSkews = std::to_array<int64_t>({1, 2, 6, 64, 4096});

// One context is the longest. The others are spread about their mean, as real ones are, so that
// their padding to blocks is typical.
std::vector<int64_t> Contexts(int64_t rows, int64_t mean, int64_t skew, int64_t most) {
  const int64_t longest = std::min({mean * skew, mean * rows, most});
  std::vector<int64_t> contexts = {longest};
  if (rows == 1) return contexts;
  const double rest = static_cast<double>(mean * rows - longest) / (rows - 1);
  const double spread = std::min(rest / 2, longest - rest);
  for (int64_t row = 1; row < rows; ++row)
    contexts.push_back(std::llround(rest + spread * ((2.0 * row - 1) / (rows - 1) - 1)));
  std::swap(contexts[0], contexts[rows / 2]);
  return contexts;
}

}  // namespace

absl::StatusOr<std::unique_ptr<StepCosts>> StepCosts::Load(Package package, const Plugin& device,
                                                           serving::RunnerOptions options,
                                                           Exactness exactness) {
  if (package.options.enc_max_seq_len > 0)
    return Unsupported("traffic on an encoder-decoder model is not implemented");
  NPUKIT_ASSIGN_OR_RETURN(serving::GraphSet graphs, serving::GraphSet::Of(package));
  DropValues(package.decoder);
  NPUKIT_ASSIGN_OR_RETURN(const Device opened,
                          OpenDevice(TimingOnly(device), package.options.decoder));
  NPUKIT_ASSIGN_OR_RETURN(Decoder decoder, Decoder::Load(package, opened));
  return std::make_unique<StepCosts>(std::move(decoder), std::move(graphs), options, exactness);
}

StepCosts::StepCosts(Decoder decoder, serving::GraphSet graphs, serving::RunnerOptions options,
                     Exactness exactness)
    : decoder_(std::move(decoder)),
      model_{&decoder_, std::move(graphs)},
      runner_(decoder_, options),
      exactness_(exactness) {
  const CacheGeometry& geometry = decoder_.geometry();
  capacity_ = geometry.max_seq_len;
  if (geometry.num_blocks > 0)
    capacity_ = std::min(capacity_, geometry.num_blocks * geometry.block_size);
  lengths_ = {0};
  for (int64_t length = 256; length < capacity_; length *= 2) lengths_.push_back(length);
  lengths_.push_back(capacity_);
  for (int64_t rows = 1; rows < geometry.slots; rows *= 2) row_counts_.push_back(rows);
  row_counts_.push_back(geometry.slots);
}

absl::StatusOr<Cost> StepCosts::Simulate(const GraphRun& run) {
  const auto read = [&] {
    Counters counters = decoder_.device().ReadCounters();
    return Cost{counters["seconds"], counters["estimated_joules"] - counters["static_joules"]};
  };
  const Cost before = read();
  const auto feed = [](const Work& work) {
    return serving::Feed{{.ids = std::vector<int32_t>(work.tokens)},
                         static_cast<int32_t>(work.end())};
  };
  NPUKIT_RETURN_IF_ERROR(runner_.Run(run, feed).status());
  return read() + before * -1;
}

absl::StatusOr<Cost> StepCosts::At(const GraphRun& like, const Point& point) {
  const std::tuple key(like.graph, like.chunk.wants_logits, point);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  const auto [rows, context, skew, start, tokens] = point;
  std::deque<Sequence> sequences;
  const auto work = [&](int64_t from, int64_t count, int64_t drafts, bool wants_logits) {
    Sequence& sequence = sequences.emplace_back();
    from = std::max<int64_t>(std::min(from, capacity_ - count), 0);
    sequence.candidates = 1;
    sequence.slot = (sequences.size() - 1) % decoder_.geometry().slots;
    // No value is kept, so all may have the same blocks.
    sequence.blocks.resize(decoder_.geometry().BlocksFor(from + count));
    std::iota(sequence.blocks.begin(), sequence.blocks.end(), 0);
    return Work{&sequence, from, count, drafts, wants_logits};
  };
  GraphRun run = like;
  run.decodes.clear();
  if (rows > 0) {
    for (const int64_t each : Contexts(rows, context, skew, capacity_))
      run.decodes.push_back(work(each, run.row_tokens, run.row_tokens - 1, true));
  }
  if (tokens > 0) run.chunk = work(start, std::min(tokens, capacity_), 0, like.chunk.wants_logits);
  NPUKIT_ASSIGN_OR_RETURN(const Cost cost, Simulate(run));
  return known_[key] = cost;
}

absl::StatusOr<Cost> StepCosts::OfRows(const GraphRun& run, int64_t chunk_tokens) {
  const int64_t rows = std::ssize(run.decodes);
  double mean = 0;
  int64_t longest = 0;
  for (const Work& work : run.decodes) {
    mean += work.start;
    longest = std::max(longest, work.start);
  }
  mean /= rows;
  Bracket counts = Locate(row_counts_, rows);
  if (counts.high > run.rows && rows > counts.low)
    counts = Locate(std::array{counts.low, run.rows}, rows);
  const std::array point = {counts, Locate(lengths_, mean),
                            Locate(kSkews, mean > 0 ? longest / mean : 1)};
  return Interpolate<Cost>(point, [&](const auto& at) {
    return At(run, {at[0], at[1], at[0] == 1 || at[1] == 0 ? 1 : at[2], 0, chunk_tokens});
  });
}

absl::StatusOr<Cost> StepCosts::OfChunk(const GraphRun& run, int64_t rows) {
  // The first few tokens bring in most of the experts.
  std::vector<int64_t> sizes;
  for (int64_t size = 1; size < run.chunk_tokens / 2; size *= size < 16 ? 4 : 2)
    sizes.push_back(size);
  if (run.chunk_tokens > 1) sizes.push_back(run.chunk_tokens / 2);
  sizes.push_back(run.chunk_tokens);
  // The last start is that of a chunk that ends with the cache.
  Bracket starts = Locate(lengths_, run.chunk.start);
  if (const int64_t last = capacity_ - run.chunk.tokens; starts.high > last && last > starts.low)
    starts.share = static_cast<double>(run.chunk.start - starts.low) / (last - starts.low);
  const std::array point = {starts, Locate(sizes, run.chunk.tokens)};
  return Interpolate<Cost>(point,
                           [&](const auto& at) { return At(run, {rows, 0, 1, at[0], at[1]}); });
}

absl::StatusOr<Cost> StepCosts::Of(const GraphRun& run) {
  if (exactness_ == Exactness::kAll) return Simulate(run);
  const int64_t rows = std::ssize(run.decodes);
  const bool has_chunk = run.chunk.sequence != nullptr;
  if (exactness_ == Exactness::kLoneSequences && rows + has_chunk == 1)
    return At(run,
              {rows, has_chunk ? 0 : run.decodes[0].start, 1, run.chunk.start, run.chunk.tokens});
  if (!has_chunk) return OfRows(run, 0);
  if (rows == 0) return OfChunk(run, 0);
  // The rows and the chunk attend apart, so each adds its own difference from one common run.
  const int64_t typical_rows = run.rows <= 16 ? std::min<int64_t>(rows, 2) : run.rows / 2;
  NPUKIT_ASSIGN_OR_RETURN(const Cost common, At(run, {typical_rows, 0, 1, 0, run.chunk_tokens}));
  NPUKIT_ASSIGN_OR_RETURN(const Cost with_rows, OfRows(run, run.chunk_tokens));
  NPUKIT_ASSIGN_OR_RETURN(const Cost with_chunk, OfChunk(run, typical_rows));
  return with_rows + with_chunk + common * -1;
}

absl::StatusOr<Cost> StepCosts::Of(const serving::Step& step, int64_t max_chunk) {
  Cost sum;
  for (const GraphRun& run : model_.graphs.Plan(step, max_chunk)) {
    NPUKIT_ASSIGN_OR_RETURN(const Cost cost, Of(run));
    sum = sum + cost;
  }
  return sum;
}

}  // namespace npukit::traffic
