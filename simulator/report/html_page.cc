#include "simulator/report/html_page.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "sdk/base/markup.h"
#include "simulator/report/page_parts.h"
#include "simulator/report/profile.h"
#include "simulator/report/scatter_plot.h"

namespace npukit::sim {
namespace {

std::string Roofline(const Profiler& profiler) {
  const Spec& spec = profiler.counters().spec;
  const double teraflops = spec.clock_mhz * 1e-6;  // For one operation a cycle.
  const double peak = spec.PeakFlopsPerCycle() * teraflops;
  const double ridge =
      spec.PeakFlopsPerCycle() / spec.BytesPerCycle(spec.dram.gigabytes_per_second);
  ScatterPlot plot{.x_title = "matrix FLOP per DRAM byte", .y_title = "TFLOP/s on one chip"};
  double least = ridge / 4;
  double most = ridge * 4;
  for (const ProgramRecord& record : profiler.programs()) {
    const std::vector<ProfileRow> rows = GroupRows(spec, {&record, 1}, Grouping::kNode);
    double total = 1e-9;
    for (const ProfileRow& row : rows) total += row.activity.cycles;
    for (const ProfileRow& row : rows) {
      const Work& work = row.activity.work;
      if (work.matrix_flops == 0 || work.dram_bytes == 0) continue;
      const double intensity = work.matrix_flops / work.dram_bytes;
      const double share = row.activity.cycles / total;
      least = std::min(least, intensity / 2);
      most = std::max(most, intensity * 2);
      plot.points.push_back({.x = intensity,
                             .y = row.flops_per_cycle * teraflops,
                             .series = static_cast<int>(plot.series.size()),
                             .radius = 3 + 12 * std::sqrt(share),
                             .tooltip = absl::StrFormat("%s: %.1f%% of the graph, bound by %s",
                                                        row.name, 100 * share, row.bound),
                             .label = row.name});
    }
    plot.series.push_back(record.program->name);
  }
  plot.line = {{least, peak * least / ridge}, {ridge, peak}, {most, peak}};
  return ToSvg(plot);
}

// The timeline's layout, in the SVG's units. Time is cut into bins that are each one unit wide.
constexpr int kLeft = 90;
constexpr int kBins = 850;
constexpr int kLane = 30;
constexpr int kGap = 4;

// For each resource, the share of each bin for which it is busy.
using Load = std::array<std::array<double, kBins>, kResources.size()>;

// A command's work is spread evenly over the time for which it holds its queue.
Load MeasureLoad(const Spec& spec, const Timeline& timeline, double from, double bin_cycles) {
  Load load = {};
  for (size_t queue = 0; queue < timeline.queues.size(); ++queue) {
    for (const Task& task : timeline.queues[queue]) {
      const Channel channel = task.cost.channel;
      const bool computes = channel == kNoChannel;
      // kResources lists the matrix and the vector queue, and then the channels in their order.
      const size_t resource = computes ? queue % kQueues - kMatrix : 2 + channel;
      const double left = (task.start - from) / bin_cycles;
      const double right = (task.release - from) / bin_cycles;
      if (right <= std::max(left, 0.0) || left >= kBins) continue;
      const double share =
          computes ? 1.0 / spec.cores
                   : task.cost.bytes / BytesPerCycle(spec, channel) / (task.release - task.start);
      for (int bin = std::max(left, 0.0); bin < kBins && bin < right; ++bin) {
        load[resource][bin] +=
            share * (std::min<double>(right, bin + 1) - std::max<double>(left, bin));
      }
    }
  }
  return load;
}

std::string LaneName(int lane, std::string_view name) {
  return absl::StrFormat(R"(<text x="%d" y="%d" text-anchor="end">%s</text>)", kLeft - 8,
                         lane * (kLane + kGap) + 19, name);
}

// Where kernels are too many to tell apart, neighbours of one layer are drawn as one.
std::string KernelBand(const Spec& spec, const ProgramRecord& record, size_t begin, size_t end,
                       double from, double bin_cycles) {
  const std::vector<Kernel>& kernels = record.program->kernels;
  const bool by_layer = end - begin > 64;
  std::string svg = LaneName(0, by_layer ? "layers" : "kernels");
  double previous = from;
  bool dark = false;
  for (size_t i = begin; i < end; ++i) {
    const std::string_view label = kernels[i].label;
    const std::string_view layer = LayerOf(label);
    if (by_layer && i + 1 < end && LayerOf(kernels[i + 1].label) == layer) continue;
    const double retired = record.first.kernels[i].retired;
    const double left = kLeft + (previous - from) / bin_cycles;
    const double width = (retired - previous) / bin_cycles;
    const std::string_view whole = by_layer && !layer.empty() ? layer : label;
    std::string_view name = whole.substr(whole.rfind('.') + 1);
    if (name.empty() || (!by_layer && !kernels[i].op.ends_with("linear"))) name = kernels[i].op;
    if (width >= 0.5) dark = !dark;
    absl::StrAppendFormat(
        &svg,
        R"(<rect x="%.1f" width="%.1f" height="%d" fill="%s"><title>%s %s: %s</title></rect>)",
        left, width, kLane, dark ? "#c5ced8" : "#e3e8ee", EscapeMarkup(whole),
        by_layer ? "" : kernels[i].op, WithPrefix(spec.Seconds(retired - previous), "s"));
    if (width > 7.0 * name.size()) {
      absl::StrAppendFormat(
          &svg, R"(<text x="%.1f" y="19" text-anchor="middle" pointer-events="none">%s</text>)",
          left + width / 2, EscapeMarkup(name));
    }
    previous = retired;
  }
  return svg;
}

// An <svg> of a program's first execution, from the end of the kernel before `begin` to the end of
// the one before `end`: a band of those kernels above a chart of how busy each resource is.
std::string TimelineChart(const Spec& spec, const ProgramRecord& record, size_t begin, size_t end) {
  const Timeline& timeline = record.first;
  const double from = begin == 0 ? 0 : timeline.kernels[begin - 1].retired;
  const double bin_cycles = std::max(timeline.kernels[end - 1].retired - from, 1.0) / kBins;
  std::string svg = KernelBand(spec, record, begin, end, from, bin_cycles);
  const Load load = MeasureLoad(spec, timeline, from, bin_cycles);
  int lane = 1;
  for (int resource = 0; resource < std::ssize(load); ++resource) {
    if (std::ranges::max(load[resource]) == 0) continue;
    const int top = lane * (kLane + kGap);
    absl::StrAppendFormat(
        &svg,
        R"(%s<rect x="%d" y="%d" width="%d" height="%d" fill="#f4f6f8"/><path fill="%s" d="M%d %d)",
        LaneName(lane++, kResources[resource]), kLeft, top, kBins, kLane, SeriesColour(resource),
        kLeft, top + kLane);
    for (const double share : load[resource]) {
      absl::StrAppendFormat(&svg, "V%.1fh1", top + kLane * (1 - std::min(share, 1.0)));
    }
    absl::StrAppendFormat(&svg, R"(V%dZ"/>)", top + kLane);
  }
  const int axis = lane * (kLane + kGap) + 12;
  for (int tick = 0; tick <= 5; ++tick) {
    absl::StrAppendFormat(&svg, R"(<text x="%d" y="%d" text-anchor="%s">%s</text>)",
                          kLeft + tick * kBins / 5, axis, tick == 5 ? "end" : "middle",
                          WithPrefix(spec.Seconds(tick * bin_cycles * kBins / 5), "s"));
  }
  return absl::StrFormat(
      R"(<svg viewBox="0 0 960 %d" role="img" font-size="12" fill="#30363d">%s</svg>)", axis + 6,
      svg);
}

// Of the whole first execution, and of the layer in its middle.
std::string Timelines(const Spec& spec, const ProgramRecord& record) {
  const std::vector<Kernel>& kernels = record.program->kernels;
  if (kernels.empty()) return "";
  std::string html =
      "<h3>Timeline of the first execution</h3>" + TimelineChart(spec, record, 0, kernels.size());
  size_t begin = kernels.size() / 2;
  size_t end = begin;
  const std::string_view layer = LayerOf(kernels[begin].label);
  if (layer.empty()) return html;
  while (begin > 0 && LayerOf(kernels[begin - 1].label) == layer) --begin;
  while (end < kernels.size() && LayerOf(kernels[end].label) == layer) ++end;
  return absl::StrCat(html, "<h3>Within ", EscapeMarkup(layer), "</h3>",
                      TimelineChart(spec, record, begin, end));
}

}  // namespace

std::string ProfilePage(const Profiler& profiler) {
  const Spec& spec = profiler.counters().spec;
  std::string html = absl::StrCat(
      PageHead("npukit profile"), Table(SummaryCells(profiler.counters()), "td"),
      "<h2>Roofline</h2><p>The line is the chip's peak. A point's size "
      "shows its share of its graph's time.</p>",
      Roofline(profiler), "<h2>All graphs</h2>", Table(TableCells("op", TotalRows(profiler))));
  for (const ProgramRecord& record : profiler.programs()) {
    absl::StrAppend(&html, "<h2>", EscapeMarkup(record.program->name), "</h2><p>",
                    DescribeExecutions(spec, record),
                    ". Percentages under a resource say how busy the row kept it.</p>",
                    Table(TableCells("op", GroupRows(spec, {&record, 1}, Grouping::kNode))),
                    "<details><summary>By layer</summary>",
                    Table(TableCells("layer", GroupRows(spec, {&record, 1}, Grouping::kLayer))),
                    "</details>", Timelines(spec, record));
  }
  return html + "</html>\n";
}

std::string WithPreface(const std::string& page, std::string_view preface) {
  const std::vector<std::string_view> lines = absl::StrSplit(preface, '\n', absl::SkipEmpty());
  if (lines.empty()) return page;
  const std::string title = EscapeMarkup(lines[0]);
  std::string top = absl::StrCat("<h1>", title, "</h1>\n<ul>");
  for (const std::string_view line : std::span(lines).subspan(1))
    absl::StrAppend(&top, "<li>", EscapeMarkup(line));
  return absl::StrReplaceAll(page, {{"<title>npukit profile", "<title>" + title},
                                    {"<h1>npukit profile</h1>", top + "</ul><h2>Totals</h2>"}});
}

}  // namespace npukit::sim
