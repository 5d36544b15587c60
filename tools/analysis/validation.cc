#include "tools/analysis/validation.h"

#include <array>
#include <cmath>
#include <cstdio>
#include <map>
#include <string_view>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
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
    const std::string mode = row.String("mode");
    const int64_t tokens = row.Size("tokens");
    const bool decode = mode == "decode";
    if (!decode && mode != "prefill") row.Reject("mode", "it must be decode or prefill");
    Comparison found{"TPU v6e layer, " + mode, absl::StrCat(model, " ", tokens), "us",
                     Positive(row, "tpu_us")};
    NPUKIT_RETURN_IF_ERROR(row.status());
    if (MeasuredModelConfig(model).is_null()) return Skip(found.name);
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

  // One array without overlap, on ideal memory. The drain that SCALE-Sim leaves out is taken off.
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

  // The figures for Qwen3-4B on four chips stand in a table of the folder's README.
  absl::Status Readme(const std::string& path) {
    NPUKIT_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, 1 << 20));
    for (const std::string_view piece : absl::StrSplit(text, '\n')) {
      std::string line(piece);
      std::erase(line, ',');
      std::array<double, 2> sizes = {};
      std::array<double, 2> times = {};
      double prompt = 0;
      double generated = 1;
      // NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): the sizes are checked below.
      const bool decode =
          std::sscanf(line.c_str(),
                      "| decode step batch %9lf and batch %9lf (%9lf-token prompt %9lf generated) "
                      "| %lf ms %lf ms",
                      &sizes[0], &sizes[1], &prompt, &generated, &times[0], &times[1]) == 6;
      if (!decode &&
          std::sscanf(line.c_str(), "| prefill of %9lf and of %9lf tokens | %lf ms %lf ms",
                      &sizes[0], &sizes[1], &times[0], &times[1]) != 4) {
        continue;
      }
      // NOLINTEND(bugprone-unchecked-string-to-number-conversion)
      for (const double number :
           {sizes[0], sizes[1], times[0], times[1], generated, decode ? prompt : 1}) {
        if (!(number > 0 && number < 1e9))
          return InvalidArgument(path, ": \"", piece, "\" has the figure ", number);
      }
      for (int i = 0; i < 2; ++i) {
        const int64_t size = sizes[i];
        NPUKIT_ASSIGN_OR_RETURN(
            const GenerationUsage usage,
            Generate("qwen3_4b",
                     {.decoder = {.tensor_parallel_size = 4},
                      .batch_size = decode ? size : 1,
                      .prefill_chunk_size = 128},
                     {.prompt_tokens = decode ? static_cast<int64_t>(prompt) : size,
                      .new_tokens = static_cast<int64_t>(generated)}));
        const double seconds = decode ? usage.decode.counter("seconds") / usage.decode_steps
                                      : usage.prefill.counter("seconds");
        NPUKIT_RETURN_IF_ERROR(
            Add({"ATOM x 4, Qwen3-4B",
                 absl::StrCat(decode ? "decode step, batch " : "prefill, tokens ", size), "ms",
                 times[i], seconds * 1e3}));
      }
    }
    return absl::OkStatus();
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
  absl::Status (Validator::*compare)(const Settings& row);  // Null for the README.
};

constexpr auto kSources = std::to_array<Source>({
    {"tpu_v6e_gemm.csv", "tpu-v6e", &Validator::Gemm},
    {"tpu_v6e_layer.csv", "tpu-v6e", &Validator::Layer},
    {"tpu_v3_cycles.csv", "tpu-v3", &Validator::Workloads},
    {"README.md", "atom", nullptr},
    {"scalesim_gemm.csv", "scale-sim", &Validator::ScaleSim},
});

}  // namespace

absl::StatusOr<Validation> Validate(const std::string& folder, const ValidationOptions& options) {
  Validation result;
  std::vector<std::string> wanted;
  for (const auto& [file, chip, compare] : kSources) {
    wanted.push_back(absl::StrCat(file, " (", chip, ")"));
    const std::string path = JoinPath(folder, file);
    if ((!options.only.empty() && options.only != chip) || !IsFile(path)) continue;
    Plugin device = SimulatorPlugin(chip);
    for (const auto& [key, value] : options.device.settings) device.options.settings[key] = value;
    Validator validator(device, result);
    if (compare == nullptr) {
      NPUKIT_RETURN_IF_ERROR(validator.Readme(path));
      continue;
    }
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Settings> rows, ReadCsvTable(path));
    for (const Settings& row : rows) NPUKIT_RETURN_IF_ERROR((validator.*compare)(row));
  }
  if (!result.rows.empty()) return result;
  return absl::NotFoundError(absl::StrCat(folder, " has no measurements",
                                          options.only.empty() ? "" : " of ", options.only,
                                          "; they are read from ", absl::StrJoin(wanted, ", ")));
}

}  // namespace npukit
