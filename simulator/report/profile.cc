#include "simulator/report/profile.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "sdk/base/json.h"

namespace npukit::sim {
namespace {

constexpr int kProfileFormatVersion = 1;

std::string GroupOf(const Kernel& kernel, Grouping grouping) {
  if (grouping == Grouping::kOp) return std::string(kernel.op);
  const std::string_view label = kernel.label;
  const std::string_view layer = LayerOf(label);
  if (grouping == Grouping::kLayer) {
    return std::string(!layer.empty() ? layer : label.empty() ? "unlabelled" : label);
  }
  const std::string_view stem = layer.substr(0, layer.rfind('.') + 1);
  return absl::StrCat(stem, layer.empty() ? "" : "*", label.substr(layer.size()),
                      label.empty() ? "" : " ", kernel.op);
}

void FillUtilisation(const Spec& spec, ProfileRow& row) {
  const Work& work = row.activity.work;
  row.busy = {work.matrix_cycles / spec.cores, work.vector_cycles / spec.cores,
              work.dram_bytes / BytesPerCycle(spec, kDramChannel),
              work.shared_bytes / BytesPerCycle(spec, kSharedChannel), work.link_cycles};
  const auto busiest = std::ranges::max_element(row.busy);
  const double cycles = std::max({row.activity.cycles, *busiest, 1e-9});
  for (double& busy : row.busy) busy /= cycles;
  row.flops_per_cycle = work.matrix_flops / cycles;
  row.bound = *busiest < 0.5 ? "latency" : kResources[busiest - row.busy.begin()];
}

std::string Percent(double share) { return absl::StrFormat("%.1f%%", 100 * share); }

Json ToJson(const Energy& energy) {
  Json parts = Json::Object({{"total", energy.total()}});
  for (const auto& [name, joules] : energy.Parts()) parts.Set(name, joules);
  return parts;
}

Json ToJson(const PerformanceCounters& counters, const ProfileRow& row) {
  const Work& work = row.activity.work;
  Json utilisation;
  for (size_t i = 0; i < kResources.size(); ++i) utilisation.Set(kResources[i], row.busy[i]);
  return Json::Object({{"name", row.name},
                       {"cycles", row.activity.cycles},
                       {"bound", row.bound},
                       {"utilisation", utilisation},
                       {"matrix_flops", work.matrix_flops},
                       {"dram_bytes", work.dram_bytes},
                       {"shared_memory_bytes", work.shared_bytes},
                       {"link_bytes", work.link_bytes},
                       {"peak_scratchpad_bytes", row.peak_scratchpad_bytes},
                       {"estimated_joules", counters.EnergyOf(row.activity).total()}});
}

void AddGroups(const PerformanceCounters& counters, std::span<const ProgramRecord> programs,
               Json& object) {
  for (const auto& [key, grouping] : {std::pair("ops", Grouping::kOp),
                                      {"nodes", Grouping::kNode},
                                      {"layers", Grouping::kLayer}}) {
    Json rows = Json::Array();
    for (const ProfileRow& row : GroupRows(counters.spec, programs, grouping)) {
      rows.Append(ToJson(counters, row));
    }
    object.Set(key, std::move(rows));
  }
}

// Columns of numbers go to the right.
std::string AlignColumns(const std::vector<std::vector<std::string>>& cells) {
  std::vector<size_t> widths(cells.front().size());
  for (const std::vector<std::string>& row : cells) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const std::vector<std::string>& row : cells) {
    for (size_t i = 0; i < row.size(); ++i) {
      const bool right = i > 0 && i + 1 < row.size();
      const int width = widths[i];
      absl::StrAppendFormat(&text, "%*s  ", right ? width : -width, row[i]);
    }
    absl::StripTrailingAsciiWhitespace(&text);
    text += '\n';
  }
  return text;
}

}  // namespace

std::string_view LayerOf(std::string_view label) {
  for (const std::string_view part : absl::StrSplit(label, '.', absl::SkipEmpty())) {
    if (!std::ranges::all_of(part, absl::ascii_isdigit)) continue;
    return label.substr(0, part.data() - label.data() + part.size());
  }
  return {};
}

std::vector<ProfileRow> GroupRows(const Spec& spec, std::span<const ProgramRecord> programs,
                                  Grouping grouping) {
  std::vector<ProfileRow> rows;
  std::map<std::string, size_t> positions;
  for (const ProgramRecord& record : programs) {
    for (size_t i = 0; i < record.kernels.size(); ++i) {
      const Kernel& kernel = record.program->kernels[i];
      const auto [entry, added] = positions.try_emplace(GroupOf(kernel, grouping), rows.size());
      ProfileRow& row = added ? rows.emplace_back(entry->first) : rows[entry->second];
      row.activity += record.kernels[i];
      row.peak_scratchpad_bytes = std::max(row.peak_scratchpad_bytes, kernel.scratchpad_bytes);
    }
  }
  for (ProfileRow& row : rows) FillUtilisation(spec, row);
  if (grouping != Grouping::kLayer) {
    std::ranges::stable_sort(rows, std::greater(),
                             [](const ProfileRow& row) { return row.activity.cycles; });
  }
  return rows;
}

std::vector<ProfileRow> TotalRows(const Profiler& profiler) {
  const PerformanceCounters& counters = profiler.counters();
  std::vector<ProfileRow> rows = GroupRows(counters.spec, profiler.programs(), Grouping::kOp);
  rows.push_back({.name = "host transfers",
                  .activity = {static_cast<double>(counters.transfer_cycles)},
                  .bound = "host"});
  rows.push_back({.name = "launches",
                  .activity = {counters.executions * counters.launch_cycles()},
                  .bound = "latency"});
  std::ranges::stable_sort(rows, std::greater(),
                           [](const ProfileRow& row) { return row.activity.cycles; });
  return rows;
}

std::vector<std::vector<std::string>> TableCells(std::string_view heading,
                                                 std::span<const ProfileRow> rows) {
  std::vector<std::vector<std::string>> cells = {{std::string(heading), "cycles", "share", "matrix",
                                                  "vector", "dram", "link", "dram moved",
                                                  "scratchpad", "bound"}};
  double total = 1e-9;
  for (const ProfileRow& row : rows) total += row.activity.cycles;
  for (const ProfileRow& row : rows) {
    const auto [matrix, vector, dram, interconnect, link] = row.busy;
    cells.push_back({row.name, absl::StrFormat("%.0f", row.activity.cycles),
                     Percent(row.activity.cycles / total), Percent(matrix), Percent(vector),
                     Percent(dram), Percent(link), WithPrefix(row.activity.work.dram_bytes, "B"),
                     WithPrefix(row.peak_scratchpad_bytes, "B"), std::string(row.bound)});
  }
  return cells;
}

std::vector<std::vector<std::string>> SummaryCells(const PerformanceCounters& counters) {
  const Spec& spec = counters.spec;
  const Counters totals = counters.ToCounters();
  const auto of_peak = [&](const std::string& name) {
    return Percent(totals.at(name) / std::max(1.0, totals.at("peak_" + name))) + " of peak";
  };
  const Energy energy = counters.EnergyOf({totals.at("cycles"), counters.work});
  std::string parts;
  for (const auto& [name, joules] : energy.Parts()) {
    if (joules == 0) continue;
    absl::StrAppendFormat(&parts, "%s %s %.0f%%", parts.empty() ? ":" : ",", name,
                          100 * joules / energy.total());
  }
  return {
      {"device", absl::StrCat(counters.chips, " x ", spec.name)},
      {"time",
       absl::StrCat(WithPrefix(totals.at("seconds"), "s"), ", ", counters.cycles(),
                    " cycles; launches take ",
                    WithPrefix(counters.executions * spec.launch_ns * 1e-9, "s"), " and transfers ",
                    WithPrefix(spec.Seconds(counters.transfer_cycles), "s"))},
      {"matrix work",
       WithPrefix(totals.at("matrix_flops"), "FLOP") + ", " + of_peak("matrix_flops")},
      {"DRAM traffic", WithPrefix(totals.at("dram_bytes"), "B") + ", " + of_peak("dram_bytes")},
      {"peak DRAM", WithPrefix(counters.peak_memory_bytes, "B") + " of " +
                        WithPrefix(spec.dram.bytes, "B") + " on a chip"},
      {"estimated energy", WithPrefix(energy.total(), "J") + parts},
  };
}

std::string DescribeExecutions(const Spec& spec, const ProgramRecord& record) {
  double cycles = 0;
  for (const Activity& activity : record.kernels) cycles += activity.cycles;
  const std::string each = WithPrefix(spec.Seconds(cycles / record.executions), "s");
  if (record.executions == 1) return "1 execution of " + each;
  return absl::StrCat(record.executions, " executions, ", each, " each");
}

std::string WithPrefix(double value, std::string_view unit) {
  static constexpr std::array kPrefixes = {"n", "u", "m", "", "k", "M", "G", "T", "P"};
  if (value == 0) return absl::StrCat("0 ", unit);
  // 999.5 rounds up to the next prefix.
  const int power = std::clamp<int>(std::floor(std::log10(value / 0.9995) / 3), -3, 5);
  return absl::StrFormat("%.3g %s%s", value / std::pow(1e3, power), kPrefixes[power + 3], unit);
}

std::string ProfileJson(const Profiler& profiler) {
  const PerformanceCounters& counters = profiler.counters();
  Json totals;
  for (const auto& [name, value] : counters.ToCounters()) totals.Set(name, value);
  Json profile = Json::Object(
      {{"format_version", kProfileFormatVersion},
       {"device", counters.spec.name},
       {"chips", counters.chips},
       {"counters", totals},
       {"launch_cycles", counters.executions * counters.launch_cycles()},
       {"transfer_cycles", counters.transfer_cycles},
       {"estimated_joules",
        ToJson(counters.EnergyOf({static_cast<double>(counters.cycles()), counters.work}))}});
  AddGroups(counters, profiler.programs(), profile);
  Json graphs = Json::Array();
  for (const ProgramRecord& record : profiler.programs()) {
    Json graph = Json::Object({{"name", record.program->name},
                               {"executions", record.executions},
                               {"arena_bytes", record.program->arena_bytes},
                               {"peak_shared_memory_bytes", record.program->shared_bytes}});
    AddGroups(counters, {&record, 1}, graph);
    graphs.Append(std::move(graph));
  }
  profile.Set("graphs", std::move(graphs));
  return profile.Dump(1) + "\n";
}

std::string ProfileTable(const Profiler& profiler) {
  const PerformanceCounters& counters = profiler.counters();
  std::string text;
  for (const std::vector<std::string>& line : SummaryCells(counters)) {
    absl::StrAppendFormat(&text, "%-18s%s\n", line[0], line[1]);
  }
  const auto add = [&](std::span<const ProgramRecord> programs, std::string_view heading,
                       Grouping grouping) {
    text += AlignColumns(TableCells(heading, GroupRows(counters.spec, programs, grouping)));
  };
  for (const ProgramRecord& record : profiler.programs()) {
    absl::StrAppendFormat(&text, "\n%s: %s\n", record.program->name,
                          DescribeExecutions(counters.spec, record));
    add({&record, 1}, "op", Grouping::kNode);
  }
  text += "\nall graphs\n" + AlignColumns(TableCells("op", TotalRows(profiler))) + "\n";
  add(profiler.programs(), "layer", Grouping::kLayer);
  return text;
}

}  // namespace npukit::sim
