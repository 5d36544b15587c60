#include "tools/analysis/validation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string_view>
#include <utility>

#include "absl/strings/str_join.h"
#include "models/checkpoint/checkpoint.h"
#include "models/compile/compile.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "simulator/plugin.h"
#include "tools/analysis/csv_table.h"
#include "tools/analysis/estimate.h"
#include "tools/analysis/measured_workloads.h"

namespace npukit {
namespace {

double Positive(const Settings& row, std::string_view column) {
  const double value = row.Float(column);
  if (!(value > 0 && std::isfinite(value))) row.Reject(column, "it must be a positive number");
  return value;
}

bool IsDecode(const Settings& row) {
  const std::string mode = row.String("mode");
  if (mode != "decode" && mode != "prefill") row.Reject("mode", "it must be decode or prefill");
  return mode == "decode";
}

bool IsDecoder(std::string_view model) { return MeasuredModelConfig(model).contains("vocab_size"); }

// Also appends the sizes to `name`.
absl::StatusOr<Graph> GemmOf(const Settings& row, std::string& name) {
  const Shape sizes = {row.Size("M"), row.Size("K"), row.Size("N")};
  NPUKIT_RETURN_IF_ERROR(row.status());
  absl::StrAppend(&name, absl::StrJoin(sizes, "x"));
  return GemmGraph(sizes[0], sizes[1], sizes[2]);
}

// Compares one file with one device.
class Validator {
 public:
  Validator(Plugin device, Validation& result) : device_(std::move(device)), result_(result) {}

  absl::Status Gemm(const Settings& row) {
    Comparison found{
        .suite = "TPU v6e GEMM", .unit = "us", .measured = Positive(row, "latency_ns") / 1e3};
    NPUKIT_ASSIGN_OR_RETURN(const Graph graph, GemmOf(row, found.name));
    NPUKIT_ASSIGN_OR_RETURN(const Estimate estimate, EstimateGraph(graph, device_));
    found.predicted = estimate.usage.prefill.counter("seconds") * 1e6;
    return Add(found);
  }

  // A layer's time is what a second layer adds to a model of one.
  absl::Status Layer(const Settings& row) {
    const std::string model = row.String("model");
    const int64_t tokens = row.Size("tokens");
    const bool decode = IsDecode(row);
    Comparison found{"TPU v6e layer, " + row.String("mode"), absl::StrCat(model, " ", tokens), "us",
                     Positive(row, "tpu_us")};
    NPUKIT_RETURN_IF_ERROR(row.status());
    if (!IsDecoder(model)) return Skip(found.name);
    for (const int layers : {1, 2}) {
      NPUKIT_ASSIGN_OR_RETURN(
          const GenerationUsage usage,
          Generate(model, {.decoder = {.num_hidden_layers = layers}, .prefill_chunk_size = tokens},
                   {.prompt_tokens = tokens, .new_tokens = decode ? 2 : 1}));
      found.predicted =
          (decode ? usage.decode : usage.prefill).counter("seconds") * 1e6 - found.predicted;
    }
    return Add(found);
  }

  absl::Status Workloads(const Settings& row) {
    Comparison found{"TPU v3", row.String("workload"), "cycles", Positive(row, "cycles")};
    NPUKIT_RETURN_IF_ERROR(row.status());
    // No preset was fitted to a workload with images.
    if (found.name.starts_with("conv") || found.name.starts_with("resnet")) {
      found.suite += ", convolution";
      found.held_out = true;
    }
    if (MeasuredModelConfig(found.name)["model_type"] == "resnet") {
      NPUKIT_ASSIGN_OR_RETURN(const GenerationUsage usage,
                              Generate(found.name, {.image_size = {224, 224}}, {}));
      found.predicted = usage.prefill.counter("cycles");
      return Add(found);
    }
    const absl::StatusOr<Graph> graph = MeasuredGraph(found.name);
    if (absl::IsUnimplemented(graph.status())) return Skip(found.name);
    NPUKIT_RETURN_IF_ERROR(graph.status());
    NPUKIT_ASSIGN_OR_RETURN(const Estimate estimate, EstimateGraph(*graph, device_));
    found.predicted = estimate.usage.prefill.counter("cycles");
    return Add(found, found.name.substr(0, found.name.find('_')));
  }

  // SCALE-Sim models one array without overlap, on ideal memory. It does not count the cycles that
  // drain an output-stationary array, so those are subtracted from the prediction.
  absl::Status ScaleSim(const Settings& row) {
    const std::string dataflow = row.String("dataflow");
    const bool drains = dataflow == "os";
    if (!drains && dataflow != "ws") row.Reject("dataflow", "it must be ws or os");
    const int64_t rows = row.Size("array_rows");
    const int64_t columns = row.Size("array_cols");
    Comparison found{
        .suite = drains ? "SCALE-Sim, output-stationary" : "SCALE-Sim, weight-stationary",
        .name = absl::StrCat(rows, "x", columns, " array, "),
        .unit = "cycles",
        .measured = Positive(row, "compute_cycles"),
        .held_out = true};
    NPUKIT_ASSIGN_OR_RETURN(const Graph graph, GemmOf(row, found.name));
    Plugin ideal = SimulatorPlugin();
    auto& settings = ideal.options.settings;
    for (const char* field : {"cores", "matrix.efficiency"})
      settings[absl::StrCat("spec.", field)] = "1";
    for (const char* field : {"launch_ns", "dma.issue_cycles", "interconnect.latency_cycles",
                              "dram.latency_ns", "matrix.overlap"}) {
      settings[absl::StrCat("spec.", field)] = "0";
    }
    for (const char* field : {"scratchpad.bytes", "dma.bytes_per_cycle",
                              "interconnect.bytes_per_cycle", "dram.gigabytes_per_second"}) {
      settings[absl::StrCat("spec.", field)] = "1000000000000";
    }
    settings["spec.matrix.rows"] = absl::StrCat(rows);
    settings["spec.matrix.columns"] = absl::StrCat(columns);
    settings["spec.matrix.dataflow"] = drains ? "OUTPUT_STATIONARY" : "WEIGHT_STATIONARY";
    NPUKIT_ASSIGN_OR_RETURN(const Estimate estimate, EstimateGraph(graph, ideal));
    const int64_t folds =
        (row.Size("M") + rows - 1) / rows * ((row.Size("N") + columns - 1) / columns);
    found.predicted = estimate.usage.prefill.counter("cycles") - (drains ? folds * rows : 0);
    return Add(found);
  }

  // The time of a prefill, or the mean time of a decode step, of a whole model.
  absl::Status AtomGeneration(const Settings& row) {
    const std::string model = row.String("model");
    const bool decode = IsDecode(row);
    const CompileOptions options{.decoder = {.tensor_parallel_size = row.Size("chips")},
                                 .batch_size = row.Size("batch"),
                                 .prefill_chunk_size = row.Size("chunk")};
    const Workload workload{.prompt_tokens = row.Size("prompt"),
                            .new_tokens = row.Size("generated")};
    if (decode && workload.new_tokens < 2) {
      row.Reject("generated", "prefill gives the first token, so decode needs at least 2");
    }
    Comparison found{.suite = absl::StrCat("ATOM x ", options.decoder.tensor_parallel_size, ", ",
                                           model == "qwen3_4b" ? "Qwen3-4B" : model),
                     .name = decode ? absl::StrCat("decode step, batch ", options.batch_size)
                                    : absl::StrCat("prefill, tokens ", workload.prompt_tokens),
                     .unit = "ms",
                     .measured = Positive(row, "measured_us") / 1e3};
    NPUKIT_RETURN_IF_ERROR(row.status());
    if (!IsDecoder(model)) return Skip(absl::StrCat(model, " ", found.name));
    NPUKIT_ASSIGN_OR_RETURN(const GenerationUsage usage, Generate(model, options, workload));
    found.predicted = 1e3 * (decode ? usage.decode.counter("seconds") / usage.decode_steps
                                    : usage.prefill.counter("seconds"));
    return Add(found);
  }

 private:
  absl::StatusOr<GenerationUsage> Generate(std::string_view model, const CompileOptions& options,
                                           const Workload& workload) {
    NPUKIT_RETURN_IF_ERROR(workload.Validate());
    NPUKIT_ASSIGN_OR_RETURN(
        Package package,
        CompileModel(Checkpoint::Shapes(MeasuredModelConfig(model)), options, workload.sizing()));
    NPUKIT_ASSIGN_OR_RETURN(const Estimate estimate,
                            EstimateGeneration(std::move(package), workload, device_));
    return estimate.usage;
  }

  // Every second row of each kind within a suite is held out of the fit.
  absl::Status Add(Comparison found, const std::string& kind = "") {
    found.held_out |= counts_[found.suite + kind]++ % 2 == 1;
    result_.rows.push_back(std::move(found));
    return absl::OkStatus();
  }

  absl::Status Skip(const std::string& name) {
    result_.skipped.push_back(name);
    return absl::OkStatus();
  }

  Plugin device_;
  Validation& result_;
  std::map<std::string, int> counts_;
};

struct Source {
  std::string_view file;
  std::string_view chip;
  absl::Status (Validator::*compare)(const Settings& row);
};

constexpr auto kSources = std::to_array<Source>({
    {"tpu_v6e_gemm.csv", "tpu-v6e", &Validator::Gemm},
    {"tpu_v6e_layer.csv", "tpu-v6e", &Validator::Layer},
    {"tpu_v3_cycles.csv", "tpu-v3", &Validator::Workloads},
    {"atom_llm.csv", "atom", &Validator::AtomGeneration},
    {"scalesim_gemm.csv", "scale-sim", &Validator::ScaleSim},
});

}  // namespace

absl::StatusOr<Validation> Validate(const std::string& folder, const ValidationOptions& options) {
  Validation result;
  std::vector<std::string> wanted;
  for (const auto& [file, chip, compare] : kSources) {
    wanted.push_back(absl::StrCat(file, " (", chip, ")"));
    if (!options.only.empty() && options.only != chip) continue;
    const std::string path = JoinPath(folder, file);
    if (!IsFile(path)) {
      result.absent.emplace_back(file);
      continue;
    }
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Settings> rows, ReadCsvTable(path));
    Plugin device = SimulatorPlugin(chip);
    for (const auto& [key, value] : options.device.settings) device.options.settings[key] = value;
    Validator validator(device, result);
    for (const Settings& row : rows) NPUKIT_RETURN_IF_ERROR((validator.*compare)(row));
  }
  if (!result.rows.empty()) return result;
  return absl::NotFoundError(absl::StrCat(folder, " has no measurements",
                                          options.only.empty() ? "" : " of ", options.only,
                                          "; they are read from ", absl::StrJoin(wanted, ", ")));
}

}  // namespace npukit
