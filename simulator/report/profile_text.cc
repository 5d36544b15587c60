#include "simulator/report/profile_text.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "sdk/base/json.h"
#include "simulator/report/profile.h"

namespace npukit::sim {
namespace {

constexpr int kProfileFormatVersion = 1;

Json ToJson(const Energy& energy) {
  Json parts = Json::Object({{"total", energy.total()}});
  for (const auto& [name, joules] : energy.Parts()) parts.Set(name, joules);
  return parts;
}

Json ToJson(const Ledger& ledger, const ProfileRow& row) {
  const Work& work = row.charge.work;
  Json utilisation;
  for (size_t i = 0; i < kResources.size(); ++i) utilisation.Set(kResources[i], row.busy[i]);
  return Json::Object({{"name", row.name},
                       {"cycles", row.charge.cycles},
                       {"bound", row.bound},
                       {"utilisation", utilisation},
                       {"matrix_flops", work.matrix_flops},
                       {"dram_bytes", work.dram_bytes},
                       {"shared_memory_bytes", work.shared_bytes},
                       {"link_bytes", work.link_bytes},
                       {"peak_scratchpad_bytes", row.peak_scratchpad_bytes},
                       {"estimated_joules", ledger.EnergyOf(row.charge).total()}});
}

void AddGroups(const Ledger& ledger, std::span<const ProgramRecord> programs, Json& object) {
  for (const auto& [key, grouping] : {std::pair("ops", Grouping::kOp),
                                      {"nodes", Grouping::kNode},
                                      {"layers", Grouping::kLayer}}) {
    Json rows = Json::Array();
    for (const ProfileRow& row : GroupRows(ledger.spec, programs, grouping)) {
      rows.Append(ToJson(ledger, row));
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

std::string ProfileJson(const Ledger& ledger) {
  Json counters;
  for (const auto& [name, value] : ledger.ToCounters()) counters.Set(name, value);
  Json profile = Json::Object(
      {{"format_version", kProfileFormatVersion},
       {"device", ledger.spec.name},
       {"chips", ledger.chips},
       {"counters", counters},
       {"launch_cycles", ledger.executions * ledger.spec.Cycles(ledger.spec.launch_ns)},
       {"transfer_cycles", ledger.transfer_cycles},
       {"estimated_joules",
        ToJson(ledger.EnergyOf({static_cast<double>(ledger.cycles()), ledger.work}))}});
  AddGroups(ledger, ledger.programs, profile);
  Json graphs = Json::Array();
  for (const ProgramRecord& record : ledger.programs) {
    Json graph = Json::Object({{"name", record.program->name},
                               {"executions", record.executions},
                               {"arena_bytes", record.program->arena_bytes},
                               {"peak_shared_memory_bytes", record.program->shared_bytes}});
    AddGroups(ledger, {&record, 1}, graph);
    graphs.Append(std::move(graph));
  }
  profile.Set("graphs", std::move(graphs));
  return profile.Dump(1) + "\n";
}

std::string ProfileTable(const Ledger& ledger) {
  std::string text;
  for (const std::vector<std::string>& line : SummaryCells(ledger)) {
    absl::StrAppendFormat(&text, "%-18s%s\n", line[0], line[1]);
  }
  const auto add = [&](std::span<const ProgramRecord> programs, std::string_view heading,
                       Grouping grouping) {
    text += AlignColumns(TableCells(heading, GroupRows(ledger.spec, programs, grouping)));
  };
  for (const ProgramRecord& record : ledger.programs) {
    absl::StrAppendFormat(&text, "\n%s: %s\n", record.program->name,
                          DescribeExecutions(ledger.spec, record));
    add({&record, 1}, "op", Grouping::kNode);
  }
  text += "\nall graphs\n";
  add(ledger.programs, "layer", Grouping::kLayer);
  return text;
}

}  // namespace npukit::sim
