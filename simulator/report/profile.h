// Where the time went: a profiler's kernels grouped by op, node or layer, as JSON and as tables.
#ifndef NPUKIT_SIMULATOR_REPORT_PROFILE_H_
#define NPUKIT_SIMULATOR_REPORT_PROFILE_H_

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "simulator/report/profiler.h"

namespace npukit::sim {

inline constexpr std::array<std::string_view, 5> kResources = {"matrix", "vector", "dram",
                                                               "interconnect", "link"};

struct ProfileRow {
  std::string name;
  Activity activity;
  int64_t peak_scratchpad_bytes = 0;

  // The share of the row's time for which each of kResources worked for it. Work that overlapped
  // earlier rows, such as a prefetch, can take longer than the cycles that the row is charged. The
  // shares are then of the busiest resource's time, so none is above 1.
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

// Layers come in the order of the program, and other rows with the most cycles first.
std::vector<ProfileRow> GroupRows(const Spec& spec, std::span<const ProgramRecord> programs,
                                  Grouping grouping);

// By op for all graphs, with rows for the launches and the host transfers: all of the time.
std::vector<ProfileRow> TotalRows(const Profiler& profiler);

// "layers.3" from "layers.3.mlp.up": a label up to its first part that is a number, or else empty.
std::string_view LayerOf(std::string_view label);

// The reports "profile" and "table".
std::string ProfileJson(const Profiler& profiler);
std::string ProfileTable(const Profiler& profiler);

// The rest is shared with the HTML page.

// The table of `rows` that people read, with its headings first.
std::vector<std::vector<std::string>> TableCells(std::string_view heading,
                                                 std::span<const ProfileRow> rows);

// Pairs of a name and a figure for all that the device has done.
std::vector<std::vector<std::string>> SummaryCells(const PerformanceCounters& counters);

// "3 executions, 1.2 ms each".
std::string DescribeExecutions(const Spec& spec, const ProgramRecord& record);

// "1.23 ms" from 0.00123 and "s".
std::string WithPrefix(double value, std::string_view unit);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_REPORT_PROFILE_H_
