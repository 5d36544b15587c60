// A ledger's charges, grouped and explained.
#ifndef NPUKIT_SIMULATOR_REPORT_PROFILE_H_
#define NPUKIT_SIMULATOR_REPORT_PROFILE_H_

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "simulator/report/ledger.h"

namespace npukit::sim {

inline constexpr std::array<std::string_view, 5> kResources = {"matrix", "vector", "dram",
                                                               "interconnect", "link"};

struct ProfileRow {
  std::string name;
  Charge charge;
  int64_t peak_scratchpad_bytes = 0;

  // The share of the time for which each of kResources worked for this row. Work that was hidden
  // behind other rows can outlast the row's own cycles, and then it is the time that counts.
  std::array<double, kResources.size()> busy = {};
  double flops_per_cycle = 0;

  // The busiest resource, or "latency" if none is busy for half of the time.
  std::string_view bound;
};

enum class Grouping : uint8_t {
  kOp,
  kLayer,  // "layers.3" of "layers.3.mlp.up", in order of appearance.
  kNode,   // "layers.*.mlp.up linear".
};

// Largest first, unless the grouping says otherwise.
std::vector<ProfileRow> GroupRows(const Spec& spec, std::span<const ProgramRecord> programs,
                                  Grouping grouping);

// A label up to its first number, or empty if it has none.
std::string_view LayerOf(std::string_view label);

// The table of `rows` that people read, with its headings first.
std::vector<std::vector<std::string>> TableCells(std::string_view heading,
                                                 std::span<const ProfileRow> rows);

// Pairs of a name and a figure for the whole ledger.
std::vector<std::vector<std::string>> SummaryCells(const Ledger& ledger);

// "3 executions, 1.2 ms each".
std::string DescribeExecutions(const Spec& spec, const ProgramRecord& record);

// "1.23 ms" from 0.00123 and "s".
std::string WithPrefix(double value, std::string_view unit);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_REPORT_PROFILE_H_
