#include "simulator/report/profile.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"

namespace npukit::sim {
namespace {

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

void Explain(const Spec& spec, ProfileRow& row) {
  const Work& work = row.charge.work;
  row.busy = {work.matrix_cycles / spec.cores, work.vector_cycles / spec.cores,
              work.dram_bytes / BytesPerCycle(spec, kDramChannel),
              work.shared_bytes / BytesPerCycle(spec, kSharedChannel),
              work.link_bytes / BytesPerCycle(spec, kLinkChannel)};
  const auto busiest = std::ranges::max_element(row.busy);
  const double cycles = std::max({row.charge.cycles, *busiest, 1e-9});
  for (double& busy : row.busy) busy /= cycles;
  row.flops_per_cycle = work.matrix_flops / cycles;
  row.bound = *busiest < 0.5 ? "latency" : kResources[busiest - row.busy.begin()];
}

std::string Percent(double share) { return absl::StrFormat("%.1f%%", 100 * share); }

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
      row.charge += record.kernels[i];
      row.peak_scratchpad_bytes = std::max(row.peak_scratchpad_bytes, kernel.scratchpad_bytes);
    }
  }
  for (ProfileRow& row : rows) Explain(spec, row);
  if (grouping != Grouping::kLayer) {
    std::ranges::stable_sort(rows, std::greater(),
                             [](const ProfileRow& row) { return row.charge.cycles; });
  }
  return rows;
}

std::vector<std::vector<std::string>> TableCells(std::string_view heading,
                                                 std::span<const ProfileRow> rows) {
  std::vector<std::vector<std::string>> cells = {{std::string(heading), "cycles", "share", "matrix",
                                                  "vector", "dram", "link", "dram moved",
                                                  "scratchpad", "bound"}};
  double total = 1e-9;
  for (const ProfileRow& row : rows) total += row.charge.cycles;
  for (const ProfileRow& row : rows) {
    const auto [matrix, vector, dram, interconnect, link] = row.busy;
    cells.push_back({row.name, absl::StrFormat("%.0f", row.charge.cycles),
                     Percent(row.charge.cycles / total), Percent(matrix), Percent(vector),
                     Percent(dram), Percent(link), WithPrefix(row.charge.work.dram_bytes, "B"),
                     WithPrefix(row.peak_scratchpad_bytes, "B"), std::string(row.bound)});
  }
  return cells;
}

std::vector<std::vector<std::string>> SummaryCells(const Ledger& ledger) {
  const Spec& spec = ledger.spec;
  const Counters counters = ledger.ToCounters();
  const auto of_peak = [&](const std::string& name) {
    return Percent(counters.at(name) / std::max(1.0, counters.at("peak_" + name))) + " of peak";
  };
  const Energy energy = ledger.EnergyOf({counters.at("cycles"), ledger.work});
  std::string parts;
  for (const auto& [name, joules] : energy.Parts()) {
    if (joules == 0) continue;
    absl::StrAppendFormat(&parts, "%s %s %.0f%%", parts.empty() ? ":" : ",", name,
                          100 * joules / energy.total());
  }
  return {
      {"device", absl::StrCat(ledger.chips, " x ", spec.name)},
      {"time",
       absl::StrCat(WithPrefix(counters.at("seconds"), "s"), ", ", ledger.cycles(),
                    " cycles; launches take ",
                    WithPrefix(ledger.executions * spec.launch_ns * 1e-9, "s"), " and transfers ",
                    WithPrefix(spec.Seconds(ledger.transfer_cycles), "s"))},
      {"matrix work",
       WithPrefix(counters.at("matrix_flops"), "FLOP") + ", " + of_peak("matrix_flops")},
      {"DRAM traffic", WithPrefix(counters.at("dram_bytes"), "B") + ", " + of_peak("dram_bytes")},
      {"peak DRAM", WithPrefix(ledger.peak_memory_bytes, "B") + " of " +
                        WithPrefix(spec.dram.bytes, "B") + " on a chip"},
      {"estimated energy", WithPrefix(energy.total(), "J") + parts},
  };
}

std::string DescribeExecutions(const Spec& spec, const ProgramRecord& record) {
  double cycles = 0;
  for (const Charge& charge : record.kernels) cycles += charge.cycles;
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

}  // namespace npukit::sim
