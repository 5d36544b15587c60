#include "tools/analysis/validation.h"

#include <algorithm>
#include <array>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "simulator/plugin.h"
#include "tools/analysis/csv_table.h"
#include "tools/analysis/measured_rows.h"

namespace npukit {

namespace {

// Who measured. A harness adds the same time to all that it measures, which is no part of the chip
// and so is added to the predictions here.
struct Source {
  std::string_view name;
  double offset_us = 0;

  // Whether it ran its work many times on the same buffers, so that some could stay on the chip.
  bool reuses_buffers = false;
};

// The v6e's launch is that of the source with the lower floor, and the other's offset is the rest.
constexpr Source kPyTorchSim{"PyTorchSim on the v6e", 0.8};
constexpr Source kScaleSim{"SCALE-Sim", 0, true};
constexpr Source kPyTorchSimV3{"PyTorchSim on the v3"};
constexpr Source kTtMetal{"tt-metal"};
constexpr Source kAws{"AWS"};
constexpr Source kContinuum{"continuum-npu"};

struct File {
  std::string_view name;
  std::string_view chip;
  Source source;
  MeasuredRow (*read)(const Settings& row);
};

constexpr auto kFiles = std::to_array<File>({
    {"tpu_v6e_gemm.csv", "tpu-v6e", kPyTorchSim, ReadV6eProduct},
    {"v6e_gemm_more.csv", "tpu-v6e", kPyTorchSim, ReadV6eProduct},
    {"v6e_ragged.csv", "tpu-v6e", kScaleSim, ReadV6eRaggedProduct},
    {"v6e_ffn.csv", "tpu-v6e", kPyTorchSim, ReadV6eFeedForward},
    {"v6e_vector.csv", "tpu-v6e", {kScaleSim.name}, ReadV6eVectorOp},
    {"v6e_attn_encoder.csv", "tpu-v6e", kPyTorchSim, ReadV6eAttention},
    {"v6e_attn_paged.csv", "tpu-v6e", kPyTorchSim, ReadV6eAttention},
    {"tpu_v6e_layer.csv", "tpu-v6e", kPyTorchSim, ReadV6eLayer},
    {"v6e_layer.csv", "tpu-v6e", kPyTorchSim, ReadV6eLayer},
    {"v6e_layer_moe.csv", "tpu-v6e", kPyTorchSim, ReadV6eLayer},
    {"tpu_v3_cycles.csv", "tpu-v3", kPyTorchSimV3, ReadV3Workload},
    {"wormhole_gemm.csv", "wormhole", kTtMetal, ReadWormholeProduct},
    {"inf2_encoder.csv", "inferentia2", kAws, ReadInferentiaEncoder},
    {"inf2_llm.csv", "inferentia2", kAws, ReadInferentiaGeneration},
    {"atom_llm.csv", "atom", kContinuum, ReadAtomGeneration},
    {"scalesim_gemm.csv", "scale-sim", {kScaleSim.name}, ReadScaleSimProduct},
});

absl::Status Compare(const File& file, const std::vector<Settings>& table,
                     const ValidationOptions& options, Validation& result) {
  Plugin device = SimulatorPlugin(file.chip);
  for (const auto& [key, value] : options.device.settings) device.options.settings[key] = value;
  std::vector<MeasuredRow> rows;
  double quickest = std::numeric_limits<double>::infinity();
  for (const Settings& row : table) {
    rows.push_back(file.read(row));
    NPUKIT_RETURN_IF_ERROR(row.status());
    quickest = std::min(quickest, rows.back().comparison.measured);
  }
  result.offsets_us[std::string(file.source.name)] = file.source.offset_us;
  for (auto& [found, predict] : rows) {
    if (found.held_out && options.skip_held_out) continue;
    if (!predict) {
      result.skipped.push_back(found.name);
      continue;
    }
    NPUKIT_ASSIGN_OR_RETURN(const PredictedTime time, WithContext(predict(device), found.name));
    const double units = found.unit == "cycles" ? time.cycles / time.seconds
                         : found.unit == "ms"   ? 1e3
                                                : 1e6;
    found.predicted = (found.unit == "cycles" ? time.cycles : time.seconds * units) +
                      file.source.offset_us * 1e-6 * units;
    found.roofline = std::max(time.matrix_seconds, time.dram_seconds) * units;
    // The file's quickest row is all launch. A little noise in that must not condemn a tiny row.
    const bool beats_dram = found.measured < 0.95 * quickest + time.dram_seconds * units;
    (file.source.reuses_buffers && beats_dram ? result.left_out : result.rows).push_back(found);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Validation> Validate(const std::string& folder, const ValidationOptions& options) {
  Validation result;
  std::vector<std::string> wanted;
  for (const File& file : kFiles) {
    wanted.push_back(absl::StrCat(file.name, " (", file.chip, ")"));
    if (!options.only.empty() && options.only != file.chip) continue;
    const std::string path = JoinPath(folder, file.name);
    if (!IsFile(path)) {
      result.absent.emplace_back(file.name);
      continue;
    }
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Settings> table, ReadCsvTable(path));
    NPUKIT_RETURN_IF_ERROR(Compare(file, table, options, result));
  }
  if (result.rows.empty()) {
    return absl::NotFoundError(absl::StrCat(folder, " has no measurements",
                                            options.only.empty() ? "" : " of ", options.only,
                                            "; they are read from ", absl::StrJoin(wanted, ", ")));
  }
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<std::string> names, ListDirectory(folder));
  for (const std::string& name : names) {
    if (name.ends_with(".csv") && std::ranges::count(kFiles, name, &File::name) == 0)
      result.unknown.push_back(name);
  }
  return result;
}

}  // namespace npukit
