#include "tools/analysis/traffic/report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "absl/strings/str_format.h"
#include "sdk/base/markup.h"
#include "simulator/report/page_parts.h"
#include "simulator/report/scatter_plot.h"
#include "tools/analysis/traffic/metrics.h"

namespace npukit::traffic {

namespace {

using Points = std::vector<std::pair<double, double>>;

constexpr auto kLatencies =
    std::to_array<std::pair<const char*, const char*>>({{"ttft", "time to first token"},
                                                        {"tpot", "time per output token"},
                                                        {"itl", "inter-token latency"},
                                                        {"e2el", "end-to-end latency"}});

std::vector<std::vector<std::string>> LatencyCells(const Json& metrics) {
  std::vector<std::vector<std::string>> cells = {{"ms", "mean", "median", "p90", "p99"}};
  for (const auto& [name, title] : kLatencies) {
    std::vector<std::string> row = {title};
    for (const std::string& statistic : std::span(cells[0]).subspan(1))
      row.push_back(
          absl::StrFormat("%.2f", metrics[absl::StrCat(statistic, "_", name, "_ms")].as_double()));
    cells.push_back(std::move(row));
  }
  return cells;
}

std::string Totals(const Json& metrics) {
  const auto number = [&](const char* name) { return metrics[name].as_double(); };
  std::string text =
      absl::StrFormat("%.0f requests completed in %.1f s", number("completed"), number("duration"));
  if (number("failed") > 0)
    absl::StrAppendFormat(&text,
                          ", and %.0f failed, being longer than the model's or the cache's limit",
                          number("failed"));
  absl::StrAppendFormat(&text, "\n%.2f requests/s (goodput %.2f), %.1f output tokens/s",
                        number("request_throughput"), number("request_goodput"),
                        number("output_throughput"));
  if (number("joules_per_output_token") > 0)
    absl::StrAppendFormat(&text, ", about %.3g J for each", number("joules_per_output_token"));
  absl::StrAppendFormat(&text,
                        "\ncache %.1f%% in use (peak %.1f%%), %.1f%% of prompt tokens found in it, "
                        "%.0f preemptions\n",
                        100 * number("mean_cache_use"), 100 * number("peak_cache_use"),
                        100 * number("prefix_hit_rate"), number("preemptions"));
  return text;
}

// A step between ticks that cuts 0 to `most` into at most five.
double TickStep(double most) {
  const double unit = std::pow(10, std::floor(std::log10(most / 5)));
  for (const double factor : {1, 2, 5}) {
    if (5 * factor * unit >= most) return factor * unit;
  }
  return 10 * unit;
}

// On linear axes from 0. Two fit side by side.
std::string LineChart(std::string_view title, std::string_view x_title, const Points& points,
                      int series) {
  double width = 1e-3;
  double height = 1e-3;
  for (const auto& [x, y] : points)
    std::tie(width, height) = std::pair(std::max(width, x), std::max(height, y));
  const double x_step = TickStep(width);
  const double y_step = TickStep(height);
  height = std::ceil(height / y_step) * y_step;
  const auto across = [&](double x) { return 60 + 400 * x / width; };
  const auto up = [&](double y) { return 200 - 165 * y / height; };
  std::string svg = absl::StrFormat(
      R"(<svg viewBox="0 0 490 240" style="width:490px;max-width:100%%" role="img" font-size="12" fill="#30363d">)"
      R"(<text x="60" y="20" font-weight="600">%s</text><text x="260" y="235" text-anchor="middle">%s</text>)",
      title, x_title);
  for (int tick = 0; tick * y_step <= height * 1.001; ++tick) {
    absl::StrAppendFormat(
        &svg,
        R"(<path stroke="#e3e6ea" d="M60 %.1fH460"/><text x="54" y="%.1f" text-anchor="end">%g</text>)",
        up(tick * y_step), up(tick * y_step) + 4, tick * y_step);
  }
  for (int tick = 0; tick * x_step <= width; ++tick)
    absl::StrAppendFormat(&svg, R"(<text x="%.1f" y="217" text-anchor="middle">%g</text>)",
                          across(tick * x_step), tick * x_step);
  absl::StrAppendFormat(&svg, R"(<polyline fill="none" stroke="%s" stroke-width="1.5" points=")",
                        sim::SeriesColour(series));
  for (const auto& [x, y] : points) absl::StrAppendFormat(&svg, "%.1f,%.1f ", across(x), up(y));
  return svg + "\"/></svg>\n";
}

std::string LoadCharts(const Trace& trace, const Result& result) {
  Points arrivals, running, waiting, cache;
  for (size_t i = 0; i < result.load.size(); ++i) {
    const double time = i * result.seconds_per_load;
    arrivals.emplace_back(time, 0);
    running.emplace_back(time, result.load[i].running);
    waiting.emplace_back(time, result.load[i].waiting);
    cache.emplace_back(time, 100 * result.load[i].cache_use);
  }
  for (const Arrival& arrival : trace) {
    const auto at = static_cast<size_t>(arrival.seconds / result.seconds_per_load);
    if (at < arrivals.size()) arrivals[at].second += 1 / result.seconds_per_load;
  }
  return absl::StrCat(LineChart("arrivals a second", "seconds", arrivals, 1),
                      LineChart("requests running", "seconds", running, 2),
                      LineChart("requests waiting", "seconds", waiting, 5),
                      LineChart("cache in use, %", "seconds", cache, 3));
}

}  // namespace

std::string Summary(const Json& metrics) {
  std::string text = Totals(metrics) + "\n";
  for (const std::vector<std::string>& row : LatencyCells(metrics))
    absl::StrAppendFormat(&text, "%-22s %11s %11s %11s %11s\n", row[0], row[1], row[2], row[3],
                          row[4]);
  return text;
}

std::string Page(std::string_view title, const Json& metrics, const Trace& trace,
                 const Result& result) {
  std::string html = absl::StrCat(
      sim::PageHead(title), "<style>td:last-child,th:last-child{text-align:right}</style>",
      R"(<p style="white-space:pre-line">)", EscapeMarkup(Totals(metrics)), "</p>",
      sim::Table(LatencyCells(metrics)),
      "<h2>Latency distributions</h2><p>Each ends at percentile 99.5.</p>");
  const std::vector<Distribution> latencies = Latencies(trace, result);
  for (size_t i = 0; i < latencies.size(); ++i) {
    Points points;
    for (int half = 0; half < 200; ++half)
      points.emplace_back(latencies[i].Percentile(half / 2.0), half / 2.0);
    html += LineChart(absl::StrCat(kLatencies[i].second, ": % at or below"), "ms", points, 0);
  }
  return absl::StrCat(html, "<h2>Load over time</h2><p>Of all replicas together.</p>",
                      LoadCharts(trace, result), "</html>\n");
}

}  // namespace npukit::traffic
