// What the scheduler's steps cost on the simulator.
#ifndef NPUKIT_TOOLS_ANALYSIS_TRAFFIC_STEP_COSTS_H_
#define NPUKIT_TOOLS_ANALYSIS_TRAFFIC_STEP_COSTS_H_

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "sdk/runtime/decoder.h"
#include "sdk/serving/graph_runner.h"
#include "sdk/serving/policy.h"
#include "tools/analysis/traffic/cost.h"

namespace npukit::traffic {

// Which runs are simulated one by one. The rest are interpolated between simulated ones.
enum class Exactness : uint8_t { kNone, kLoneSequences, kAll };

class StepCosts {
 public:
  // Opens a simulator of its own, which computes no values.
  static absl::StatusOr<std::unique_ptr<StepCosts>> Load(Package package, const Plugin& device,
                                                         serving::RunnerOptions options,
                                                         Exactness exactness);
  StepCosts(Decoder decoder, serving::GraphSet graphs, serving::RunnerOptions options,
            Exactness exactness);

  const serving::LoadedDecoder& model() const { return model_; }

  // As the step is run with chunks of at most `max_chunk`.
  absl::StatusOr<Cost> Of(const serving::Step& step, int64_t max_chunk);

 private:
  // A run, as a point of the grid: its decoding rows, their mean context, the longest context over
  // the mean, and the start and the tokens of its chunk.
  using Point = std::array<int64_t, 5>;

  absl::StatusOr<Cost> Of(const serving::GraphRun& run);
  absl::StatusOr<Cost> OfRows(const serving::GraphRun& run, int64_t chunk_tokens);
  absl::StatusOr<Cost> OfChunk(const serving::GraphRun& run, int64_t rows);
  absl::StatusOr<Cost> At(const serving::GraphRun& like, const Point& point);
  absl::StatusOr<Cost> Simulate(const serving::GraphRun& run);

  Decoder decoder_;
  serving::LoadedDecoder model_;
  serving::GraphRunner runner_;
  Exactness exactness_;
  int64_t capacity_;
  std::vector<int64_t> lengths_;
  std::vector<int64_t> row_counts_;

  // By graph, whether the chunk wants logits, and point.
  absl::flat_hash_map<std::tuple<const std::string*, bool, Point>, Cost> known_;
};

}  // namespace npukit::traffic

#endif  // NPUKIT_TOOLS_ANALYSIS_TRAFFIC_STEP_COSTS_H_
