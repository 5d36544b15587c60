#include "tools/analysis/comparison.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace npukit {
namespace {

struct MeanError {
  void Add(const Comparison& row) {
    ++rows;
    sum += std::abs(row.error());
  }

  std::string Text() const {
    return rows == 0 ? "" : absl::StrFormat("%.1f%% (%d)", 100 * sum / rows, rows);
  }
  Json ToJson() const {
    return Json::Object({{"rows", rows}, {"mean_absolute_error", sum / rows}});
  }

  int rows = 0;
  double sum = 0;
};

struct Suite {
  std::string name;
  MeanError all;
  MeanError fitted;
  MeanError held_out;
  const Comparison* worst = nullptr;
  double largest_difference = 0;
  std::vector<const Comparison*> rows;
};

// The mean error of `launch + roofline / share`, with the launch and the share of the peak rates
// that suit these very rows best. The share is at least a half.
double RooflineError(const std::vector<const Comparison*>& rows) {
  double least = std::numeric_limits<double>::infinity();
  for (int percent = 50; percent <= 100; ++percent) {
    // The best launch is the median of what the rows leave over, each weighed by 1 / measured.
    std::vector<std::pair<double, double>> gaps;
    double half = 0;
    for (const Comparison* row : rows) {
      gaps.emplace_back(row->measured - row->roofline * 100 / percent, 1 / row->measured);
      half += gaps.back().second / 2;
    }
    std::ranges::sort(gaps);
    double launch = 0;
    for (const auto& [gap, weight] : gaps) {
      if (half > 0) launch = std::max(gap, 0.0);
      half -= weight;
    }
    double sum = 0;
    for (const auto& [gap, weight] : gaps) sum += std::abs(gap - launch) * weight;
    least = std::min(least, sum / rows.size());
  }
  return least;
}

Json RowsToJson(const std::vector<Comparison>& rows) {
  Json compared = Json::Array();
  for (const Comparison& row : rows) {
    compared.Append(Json::Object({{"suite", row.suite},
                                  {"name", row.name},
                                  {"unit", row.unit},
                                  {"measured", row.measured},
                                  {"predicted", row.predicted},
                                  {"error", row.error()},
                                  {"held_out", row.held_out},
                                  {"roofline", row.roofline}}));
  }
  return compared;
}

std::vector<Suite> Summarize(const std::vector<Comparison>& rows) {
  std::vector<Suite> suites;
  for (const Comparison& row : rows) {
    const auto known = std::ranges::find(suites, row.suite, &Suite::name);
    Suite& suite = known != suites.end()
                       ? *known
                       : suites.emplace_back(Suite{.name = row.suite, .worst = &row});
    suite.all.Add(row);
    suite.rows.push_back(&row);
    (row.held_out ? suite.held_out : suite.fitted).Add(row);
    if (std::abs(row.error()) > std::abs(suite.worst->error())) suite.worst = &row;
    suite.largest_difference =
        std::max(suite.largest_difference, std::abs(row.predicted - row.measured));
  }
  return suites;
}

}  // namespace

std::string Validation::SummaryTable() const {
  std::string text =
      "| Mean absolute error (rows) | All | In the fit | Held out | Worst row | Largest difference "
      "| Roofline |\n"
      "| --- | --- | --- | --- | --- | --- | --- |\n";
  for (const Suite& suite : Summarize(rows)) {
    absl::StrAppendFormat(&text, "| %s | %s | %s | %s | %+.1f%% (%s) | %.6g %s | %.1f%% |\n",
                          suite.name, suite.all.Text(), suite.fitted.Text(), suite.held_out.Text(),
                          100 * suite.worst->error(), suite.worst->name,
                          std::round(suite.largest_difference * 10) / 10, suite.worst->unit,
                          100 * RooflineError(suite.rows));
  }
  const auto offset = [](std::string* out, const auto& source) {
    absl::StrAppendFormat(out, "%s %g us", source.first, source.second);
  };
  absl::StrAppend(&text, "\nHarness offsets: ", absl::StrJoin(offsets_us, ", ", offset), "\n");
  if (!left_out.empty()) {
    MeanError others;
    for (const Comparison& row : left_out) others.Add(row);
    absl::StrAppend(&text, "\nLeft out, as faster than DRAM allows: ", others.Text(), "\n");
  }
  if (!unknown.empty())
    absl::StrAppend(&text, "\nNot read, for their names: ", absl::StrJoin(unknown, ", "), "\n");
  if (!absent.empty()) {
    absl::StrAppend(&text, "\nNot compared, for want of a file: ", absl::StrJoin(absent, ", "),
                    "\n");
  }
  if (skipped.empty()) return text;
  return text + "\nNot compared, for want of a graph: " + absl::StrJoin(skipped, ", ") + "\n";
}

std::string Validation::RowTable() const {
  std::string text =
      "| Suite | Row | Measured | Predicted | Error | Held out |\n"
      "| --- | --- | --- | --- | --- | --- |\n";
  for (const Comparison& row : rows) {
    absl::StrAppendFormat(&text, "| %s | %s | %.7g %s | %.7g | %+.1f%% | %s |\n", row.suite,
                          row.name, row.measured, row.unit, row.predicted, 100 * row.error(),
                          row.held_out ? "yes" : "no");
  }
  return text;
}

Json Validation::ToJson() const {
  Json suites = Json::Array();
  for (const Suite& suite : Summarize(rows)) {
    suites.Append(Json::Object({{"name", suite.name},
                                {"all", suite.all.ToJson()},
                                {"fitted", suite.fitted.ToJson()},
                                {"held_out", suite.held_out.ToJson()},
                                {"largest_difference", suite.largest_difference},
                                {"roofline_error", RooflineError(suite.rows)}}));
  }
  Json offsets = Json::Object();
  for (const auto& [source, offset] : offsets_us) offsets.Set(source, offset);
  return Json::Object({{"suites", suites},
                       {"rows", RowsToJson(rows)},
                       {"left_out", RowsToJson(left_out)},
                       {"offsets_us", offsets},
                       {"unknown", Json::ArrayOf(unknown)},
                       {"skipped", Json::ArrayOf(skipped)},
                       {"absent", Json::ArrayOf(absent)}});
}

}  // namespace npukit
