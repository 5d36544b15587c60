#include "tools/analysis/sweep.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "sdk/base/status.h"
#include "simulator/execution/thread_pool.h"
#include "simulator/report/scatter_plot.h"
#include "simulator/spec/text_format.h"

namespace npukit {
namespace {

constexpr auto kFigures = std::to_array<std::string_view>(
    {"cycles", "seconds", "prefill_seconds", "decode_seconds_per_token", "tokens_per_second",
     "estimated_joules", "matrix_utilization", "dram_utilization", "peak_tflops",
     "peak_memory_bytes", "prefill_seconds_per_prompt", "tokens_per_second_per_sequence",
     "sequences_per_decode_step", "weight_bytes", "cache_bytes", "activation_bytes"});

struct Axis {
  std::string name;
  std::vector<std::string> values;
};

absl::StatusOr<std::vector<Axis>> ParseAxes(const std::vector<std::string>& texts) {
  std::vector<Axis> axes;
  int64_t points = 1;
  for (const std::string& text : texts) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits('=', 1));
    Axis axis{parts.first, absl::StrSplit(parts.second, ',')};
    for (std::string& value : axis.values) absl::StripAsciiWhitespace(&value);
    if (axis.name.empty() || std::ranges::count(axis.values, "") > 0) {
      return InvalidArgument("--vary is \"", text, "\"; it must be like cores=4,8,16");
    }
    if (std::ranges::count(axes, axis.name, &Axis::name) > 0) {
      return InvalidArgument("--vary names ", axis.name, " twice");
    }
    points *= std::ssize(axis.values);
    if (points > kMaxSweepPoints) {
      return InvalidArgument("the sweep has more than ", kMaxSweepPoints, " points");
    }
    axes.push_back(std::move(axis));
  }
  return axes;
}

// A number or a truth value if it reads as one.
Json ValueOf(const std::string& text) {
  const absl::StatusOr<Json> parsed = Json::Parse(text);
  return parsed.ok() && (parsed->is_number() || parsed->is_bool()) ? *parsed : Json(text);
}

absl::Status Apply(const std::string& name, const std::string& value, Design& design,
                   Json& options) {
  if (name == "spec" || name.starts_with("spec.")) {
    design.device.options.settings[name] = value;
  } else if (name.find('.') != std::string::npos ||
             std::ranges::count(sim::SpecFieldPaths(), name) > 0) {
    design.device.options.settings["spec." + name] = value;
  } else if (name == "prompt_tokens" || name == "new_tokens") {
    Workload& workload = design.workload;
    if (!absl::SimpleAtoi(value,
                          name == "new_tokens" ? &workload.new_tokens : &workload.prompt_tokens)) {
      return InvalidArgument("--vary: ", name, " is \"", value, "\"; it must be a whole number");
    }
  } else {
    options.Set(name, ValueOf(value));
  }
  return absl::OkStatus();
}

// Also checks the design, so that a mistake shows before any point has run.
absl::StatusOr<Design> DesignAt(const SweepOptions& sweep, const std::vector<Axis>& axes,
                                int64_t point, int64_t points, Json& row) {
  Design design = sweep.base;
  Json options = design.options.ToJson();
  for (const auto& [name, values] : axes) {
    points /= std::ssize(values);
    const std::string& value = values[point / points % values.size()];
    NPUKIT_RETURN_IF_ERROR(Apply(name, value, design, options));
    row.Set(name, ValueOf(value));
  }
  NPUKIT_ASSIGN_OR_RETURN(design.options, CompileOptions::FromJson(options, "--vary"));
  NPUKIT_RETURN_IF_ERROR(design.workload.Validate());
  design.device.options.host_threads = 1;
  NPUKIT_RETURN_IF_ERROR(Device::Open(design.device).status());
  return design;
}

void AddFigures(const Estimate& estimate, Json& row) {
  const GenerationUsage& usage = estimate.usage;
  Usage total = usage.prefill;
  total += usage.decode;
  const auto ratio = [](double amount, double whole) { return whole > 0 ? amount / whole : 0; };
  const double step = ratio(usage.decode.counter("seconds"), usage.decode_steps);
  const Footprint needed = estimate.memory.value_or(MemoryReport()).needed;
  const std::array<Json, kFigures.size()> figures = {
      static_cast<int64_t>(total.counter("cycles")),
      total.counter("seconds"),
      usage.prefill.counter("seconds"),
      step,
      ratio(usage.decoded_tokens, usage.decode.counter("seconds")),
      total.counter("estimated_joules"),
      ratio(total.counter("matrix_flops"), total.counter("peak_matrix_flops")),
      ratio(total.counter("dram_bytes"), total.counter("peak_dram_bytes")),
      ratio(total.counter("peak_matrix_flops"), total.counter("seconds")) / 1e12,
      static_cast<int64_t>(estimate.device.ReadCounters()["peak_memory_bytes"]),
      usage.prefill.counter("seconds") / std::max<int64_t>(usage.prompts, 1),
      ratio(1, step),
      ratio(usage.decoded_tokens, usage.decode_steps),
      needed.weights,
      needed.states,
      needed.activations};
  for (size_t i = 0; i < kFigures.size(); ++i) row.Set(kFigures[i], figures[i]);
}

void MarkParetoFront(SweepResult& result) {
  const auto cost = [](const Json& row, const std::string& column) {
    const bool is_rate =
        column.starts_with("tokens_per_second") || column.ends_with("_utilization");
    return (is_rate ? -1 : 1) * row[column].as_double();
  };
  std::vector<std::pair<double, double>> costs;
  for (const Json& row : result.rows) {
    if (!row.contains("error")) costs.emplace_back(cost(row, result.x), cost(row, result.y));
  }
  for (Json& row : result.rows) {
    const std::pair own(cost(row, result.x), cost(row, result.y));
    row.Set("pareto", !row.contains("error") && std::ranges::none_of(costs, [&](const auto& other) {
              return other.first <= own.first && other.second <= own.second && other != own;
            }));
  }
}

std::string Cell(const Json& value) {
  if (value.kind() == Json::Kind::kFloat) return absl::StrFormat("%.9g", value.as_double());
  if (!value.is_string()) return value.is_null() ? "" : value.Dump();
  return value.as_string();
}

// A spreadsheet would run text that starts like a formula, such as the name of a spec's file.
std::string CsvCell(const Json& value) {
  std::string text = Cell(value);
  if (value.is_string() && text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"\r\n") == std::string::npos) return text;
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

}  // namespace

absl::StatusOr<SweepResult> Sweep(
    const SweepOptions& options,
    const std::function<absl::StatusOr<Estimate>(const Design&)>& estimate) {
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<Axis> axes, ParseAxes(options.axes));
  SweepResult result{.x = options.x, .y = options.y.empty() ? "estimated_joules" : options.y};
  std::vector<std::string_view> numeric(kFigures.begin(), kFigures.end());
  int64_t points = 1;
  for (const Axis& axis : axes) {
    result.axes.push_back(axis.name);
    if (ValueOf(axis.values.front()).is_number()) numeric.push_back(axis.name);
    points *= std::ssize(axis.values);
  }
  for (const std::string& column : {result.x, result.y}) {
    if (std::ranges::count(numeric, column) > 0) continue;
    return InvalidArgument("there is no column of numbers \"", column, "\"; there are ",
                           absl::StrJoin(numeric, ", "));
  }
  result.rows.resize(points);
  std::vector<Design> designs(points);
  for (int64_t point = 0; point < points; ++point) {
    NPUKIT_ASSIGN_OR_RETURN(designs[point],
                            DesignAt(options, axes, point, points, result.rows[point]));
  }

  std::vector<absl::Status> failures(points);
  std::atomic<bool> failed = false;
  sim::ThreadPool pool(
      std::min<int64_t>(points, options.threads > 0 ? options.threads : sim::AvailableThreads()));
  pool.ParallelFor(points, [&](int64_t point, int) {
    if (failed) return;
    const absl::StatusOr<Estimate> found = estimate(designs[point]);
    Json& row = result.rows[point];
    if (found.ok()) return AddFigures(*found, row);
    if (absl::IsResourceExhausted(found.status()))
      return row.Set("error", found.status().message());
    failures[point] = WithContext(found.status(), row.Dump());
    failed = true;
  });
  for (const absl::Status& failure : failures) NPUKIT_RETURN_IF_ERROR(failure);
  const auto lacks_energy = [](const Json& row) { return row["estimated_joules"] == Json(0.0); };
  if (std::ranges::any_of(result.rows, lacks_energy)) {
    if (options.y.empty()) result.y = "peak_tflops";
    if (result.x == "estimated_joules" || result.y == "estimated_joules")
      return InvalidArgument("a spec has no `energy` block, so estimated_joules cannot be plotted");
  }
  MarkParetoFront(result);
  return result;
}

std::string SweepResult::ToCsv() const {
  std::vector<std::string> columns = axes;
  // Programs may count the released columns, so later ones go after those.
  constexpr int kReleasedFigures = 10;
  columns.insert(columns.end(), kFigures.begin(), kFigures.begin() + kReleasedFigures);
  columns.insert(columns.end(), {"pareto", "error"});
  columns.insert(columns.end(), kFigures.begin() + kReleasedFigures, kFigures.end());
  std::string csv = absl::StrJoin(columns, ",") + "\n";
  for (const Json& row : rows) {
    for (const std::string& column : columns) absl::StrAppend(&csv, CsvCell(row[column]), ",");
    csv.back() = '\n';
  }
  return csv;
}

std::string SweepResult::ToSvg() const {
  sim::ScatterPlot plot{
      .x_title = x,
      .y_title = y,
      .series = {"Pareto front (" + absl::StrJoin(axes, ", ") + ")", "dominated"}};
  for (const Json& row : rows) {
    if (row.contains("error")) continue;
    std::vector<std::string> values;
    values.reserve(axes.size());
    for (const std::string& axis : axes) values.push_back(Cell(row[axis]));
    const std::string name = absl::StrJoin(values, ", ");
    const bool best = row["pareto"].as_bool();
    plot.points.push_back({.x = row[x].as_double(),
                           .y = row[y].as_double(),
                           .series = best ? 0 : 1,
                           .tooltip = name,
                           .label = name});
    if (best) plot.line.emplace_back(row[x].as_double(), row[y].as_double());
  }
  // The front is labelled first, in case there is no room for the rest.
  std::ranges::stable_sort(plot.points, {}, &sim::ScatterPlot::Point::series);
  std::ranges::sort(plot.line);
  return sim::ToSvg(plot);
}

}  // namespace npukit
