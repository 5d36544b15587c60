// Tests the scheduler apart from any model of a chip: it replays a measured vLLM run, with that
// GPU's measured kernel times as the cost of each step. docs/traffic.md says what a folder holds.
//
//   replay_vllm FOLDER...
#include <array>
#include <cmath>
#include <iostream>
#include <map>
#include <set>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "tools/analysis/csv_table.h"
#include "tools/analysis/traffic/interpolation.h"
#include "tools/analysis/traffic/metrics.h"
#include "tools/analysis/traffic/simulation.h"
#include "tools/analysis/traffic/trace.h"

namespace npukit::traffic {
namespace {

// Of Llama-3.1-8B.
constexpr int64_t kLayers = 32;
constexpr int64_t kPositions = 131072;

// Microseconds, on a grid that may have holes.
template <size_t kAxes>
class Table {
 public:
  using Point = std::array<int64_t, kAxes>;

  void Add(const Point& point, double value) {
    values_[point] = value;
    for (size_t axis = 0; axis < kAxes; ++axis) {
      const auto at = std::ranges::lower_bound(knots_[axis], point[axis]);
      if (at == knots_[axis].end() || *at != point[axis]) knots_[axis].insert(at, point[axis]);
    }
  }

  absl::StatusOr<double> At(const std::array<double, kAxes>& point) const {
    std::array<Bracket, kAxes> brackets;
    for (size_t axis = 0; axis < kAxes; ++axis) brackets[axis] = Locate(knots_[axis], point[axis]);
    return Interpolate<double>(brackets, [&](const Point& corner) -> absl::StatusOr<double> {
      const auto found = values_.find(corner);
      if (found == values_.end())
        return absl::NotFoundError("a step lies outside the measured times");
      return found->second;
    });
  }

 private:
  std::array<std::vector<int64_t>, kAxes> knots_;
  std::map<Point, double> values_;
};

class KernelTimes {
 public:
  absl::Status Load(const std::string& folder) {
    for (const auto& [file, axis] :
         {std::pair{"dense.csv", "tokens"}, {"per_sequence.csv", "sequences"}}) {
      NPUKIT_ASSIGN_OR_RETURN(const std::vector<Settings> rows,
                              ReadCsvTable(JoinPath(folder, file)));
      for (const Settings& row : rows) {
        kernels_[row.String("layer")].Add({row.Int(axis)}, row.Float("time_us"));
        NPUKIT_RETURN_IF_ERROR(row.status());
      }
    }
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Settings> rows,
                            ReadCsvTable(JoinPath(folder, "attention.csv")));
    for (const Settings& row : rows) {
      const Table<4>::Point point = {row.Int("prefill_chunk"), row.Int("kv_prefill"),
                                     row.Int("n_decode"), row.Int("kv_decode")};
      // Some files add a second grid, which does not mesh with that of the powers of two.
      if (std::ranges::all_of(point, [](int64_t x) { return (x & (x - 1)) == 0; }))
        attention_.Add(point, row.Float("time_us"));
      NPUKIT_RETURN_IF_ERROR(row.status());
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Cost> operator()(const serving::Step& step) const {
    const double rows = step.decodes.size();
    double chunk = 0, before_chunk = 0, context = 0;
    for (const serving::Work& work : step.decodes) context += work.start / rows;
    for (const serving::Work& work : step.prefills) {
      chunk += work.tokens;
      before_chunk += static_cast<double>(work.start) * work.tokens;
    }
    NPUKIT_ASSIGN_OR_RETURN(const double attention,
                            Attention(chunk, chunk > 0 ? before_chunk / chunk : 0, rows, context));
    double microseconds = kLayers * attention;
    for (const auto& [name, table] : kernels_) {
      const bool by_sequence = name == "lm_head" || name == "sampler";
      const bool once = by_sequence || name == "embedding" || name == "final_layernorm";
      NPUKIT_ASSIGN_OR_RETURN(const double each,
                              table.At({rows + (by_sequence ? step.prefills.size() : chunk)}));
      microseconds += each * (once ? 1 : name == "layernorm" ? 2 * kLayers : kLayers);
    }
    return Cost{microseconds * 1e-6};
  }

 private:
  // Where the grid has a hole, a step is measured as its two parts, and rows as two halves.
  absl::StatusOr<double> Attention(double chunk, double before, double rows, double context) const {
    if (chunk > 0) chunk = std::max(chunk, 16.0);
    absl::StatusOr<double> whole = attention_.At({chunk, before, rows, context});
    if (whole.ok() || (chunk > 0 ? rows == 0 : rows < 2)) return whole;
    NPUKIT_ASSIGN_OR_RETURN(const double first, chunk > 0 ? Attention(chunk, before, 0, 0)
                                                          : Attention(0, 0, rows / 2, context));
    return chunk > 0 ? first + Attention(0, 0, rows, context).value_or(NAN) : 2 * first;
  }

  std::map<std::string, Table<1>> kernels_;
  Table<4> attention_;
};

// The requests as the engine queued them, and its mean times to the first token and for each later.
absl::StatusOr<std::pair<Trace, std::array<double, 2>>> ReadRun(const std::string& path) {
  NPUKIT_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kMaxTraceBytes));
  const std::vector<std::string_view> lines = absl::StrSplit(text, '\n', absl::SkipWhitespace());
  Trace trace;
  std::array<double, 2> means = {};
  for (const std::string_view line : lines) {
    NPUKIT_ASSIGN_OR_RETURN(const Json json, Json::Parse(line));
    const Settings row(json, path);
    const Arrival& arrival =
        trace.emplace_back(row.Float("queued_ts"), row.Size("input_toks"), row.Size("output_toks"));
    means[0] += (row.Float("first_token_ts") - arrival.seconds) * 1e3 / lines.size();
    means[1] += (row.Float("last_token_ts") - row.Float("first_token_ts")) * 1e3 /
                (arrival.new_tokens - 1) / lines.size();
    NPUKIT_RETURN_IF_ERROR(row.status());
  }
  std::ranges::stable_sort(trace, {}, &Arrival::seconds);
  return std::pair(trace, means);
}

absl::Status Replay(const std::string& folder) {
  KernelTimes times;
  NPUKIT_RETURN_IF_ERROR(times.Load(folder));
  NPUKIT_ASSIGN_OR_RETURN(const Settings meta, Settings::Load(JoinPath(folder, "meta.json")));
  const Settings engine = meta.Child("engine_kwargs");
  // A run that does not state its cache never filled it.
  const Server server{
      .schedule = {.geometry = {.slots = engine.Size("max_num_seqs"),
                                .max_seq_len = kPositions,
                                .block_size = meta.Child("kv_cache").Size("block_size", 16),
                                .num_blocks =
                                    meta.Child("kv_cache").Size("num_gpu_blocks", 1 << 20)},
                   .token_budget = engine.Size("max_num_batched_tokens")},
      .cost = times};
  NPUKIT_RETURN_IF_ERROR(meta.status());
  NPUKIT_ASSIGN_OR_RETURN(const auto run, ReadRun(JoinPath(folder, "requests.jsonl")));
  const auto& [trace, measured] = run;
  NPUKIT_ASSIGN_OR_RETURN(const Result result, Simulate(trace, server, {}));
  const Json metrics = Metrics(trace, result, {});
  const double first = metrics["mean_ttft_ms"].as_double() / measured[0] - 1;
  const double later = metrics["mean_tpot_ms"].as_double() / measured[1] - 1;
  std::cout << absl::StrFormat(
      "%s: mean time to first token %+.1f%% of %.0f ms, per output token %+.1f%% of %.1f ms\n",
      folder, 100 * first, measured[0], 100 * later, measured[1]);
  if (std::abs(first) <= 0.10 && std::abs(later) <= 0.03) return absl::OkStatus();
  return absl::OutOfRangeError("the errors must be within 10% and 3%");
}

}  // namespace
}  // namespace npukit::traffic

int main(int argc, char** argv) {
  bool passed = argc > 1;
  for (const char* folder : std::span(argv, argc).subspan(1)) {
    const absl::Status status = npukit::traffic::Replay(folder);
    if (!status.ok()) std::cerr << status.message() << '\n';
    passed &= status.ok();
  }
  return passed ? 0 : 1;
}
