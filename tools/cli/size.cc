#include <algorithm>
#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "sdk/base/status.h"
#include "simulator/report/scatter_plot.h"
#include "tools/analysis/traffic/search.h"
#include "tools/cli/command.h"
#include "tools/cli/output_files.h"
#include "tools/cli/traffic_flags.h"

namespace npukit {
namespace {

using traffic::Finding;

std::string Plot(std::span<const Finding> findings) {
  sim::ScatterPlot plot{.x_title = "chips", .y_title = "p99 time per output token, ms"};
  for (const Finding& finding : findings) {
    const std::string format = "format " + finding.options.ToJson()["quantization"].as_string();
    const int series = std::ranges::find(plot.series, format) - plot.series.begin();
    if (series == std::ssize(plot.series)) plot.series.push_back(format);
    plot.points.push_back(
        {.x = static_cast<double>(finding.chips()),
         .y = finding.metrics["p99_tpot_ms"].as_double(),
         .series = series,
         .tooltip = finding.Flags(),
         .label = absl::StrCat(finding.replicas, " x ", finding.chips_per_replica)});
  }
  return ToSvg(plot);
}

Json ToJson(const Finding& finding) {
  Json json = Json::Object({{"chips_per_replica", finding.chips_per_replica},
                            {"quantization", finding.options.ToJson()["quantization"]},
                            {"binds", finding.binds}});
  if (finding.replicas == 0) return json;
  json.Set("chips", finding.chips());
  json.Set("replicas", finding.replicas);
  json.Set("flags", finding.Flags());
  for (size_t i = 0; i < finding.metrics.size(); ++i)
    json.Set(finding.metrics.keys()[i], finding.metrics.at(i));
  return json;
}

class SizeCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("--json", &json_, "Print one JSON object");
    flags.Add("--plot", &plot_, "Write a plot of the designs here, as SVG");
    flags.Add("--formats", &formats_,
              "A,B,...: the values of --quantize to search (default none,w8a8)");
    flags.Add("--max-chips", &max_chips_, "The most chips to consider (default 1024)");
    traffic_.Declare(flags);
  }

  absl::StatusOr<Outcome> Run() override {
    NPUKIT_RETURN_IF_ERROR(CheckOutputs({plot_}));
    if (max_chips_ < 1 || max_chips_ > INT32_MAX)
      return InvalidArgument("--max-chips is ", max_chips_, "; it must be from 1 to ", INT32_MAX);
    NPUKIT_ASSIGN_OR_RETURN(const TrafficFlags::Setup setup, traffic_.Open());
    if (std::isinf(setup.limits.first_token) && std::isinf(setup.limits.per_token))
      return InvalidArgument("give a limit: --ttft-ms, --tpot-ms or both");
    traffic::SearchOptions options{
        .base = setup.design,
        .fleet = setup.fleet,
        .limits = setup.limits,
        .max_chips = max_chips_,
        .progress = [](std::string_view line) { std::cerr << line << '\n'; }};
    NPUKIT_ASSIGN_OR_RETURN(options.formats, Formats(setup.design));
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Finding> findings, Search(setup.trace, options));
    const std::span<const Finding> met(findings.begin(),
                                       std::ranges::find(findings, 0, &Finding::replicas));
    NPUKIT_RETURN_IF_ERROR(WriteOutputs({{plot_, Plot(met)}}));
    if (json_) {
      Json designs = Json::Array();
      Json rejected = Json::Array();
      for (const Finding& finding : findings)
        (finding.replicas > 0 ? designs : rejected).Append(ToJson(finding));
      PrintJson(Json::Object(
          {{"chips", designs.at(0)["chips"]}, {"designs", designs}, {"rejected", rejected}}));
    } else if (met.empty()) {
      std::cout << "No design of up to " << max_chips_ << " chips meets the limits.\n";
    } else {
      std::cout << "chips  p99 ttft ms  p99 tpot ms  flags for `npukit traffic`, and what binds\n";
      for (const Finding& each : met) {
        std::cout << absl::StrFormat("%5d  %11.1f  %11.2f  %s\n%33s%s\n", each.chips(),
                                     each.metrics["p99_ttft_ms"].as_double(),
                                     each.metrics["p99_tpot_ms"].as_double(), each.Flags(), "",
                                     each.binds);
      }
    }
    return met.empty() ? Outcome::kVerdictFail : Outcome::kDone;
  }

 private:
  absl::StatusOr<std::vector<Quantization>> Formats(const traffic::ServerDesign& design) const {
    const Quantization given = design.options.decoder.quantization;
    if (given != Quantization::kNone || design.source.is_package() ||
        design.source.config().contains("quantization_config")) {
      if (!formats_.empty())
        return InvalidArgument(
            "--formats cannot change a format that --quantize or the model fixes");
      return std::vector{given};
    }
    std::vector<Quantization> formats;
    for (const std::string_view name :
         absl::StrSplit(formats_.empty() ? std::string_view("none,w8a8") : formats_, ',')) {
      NPUKIT_ASSIGN_OR_RETURN(
          const CompileOptions read,
          CompileOptions::FromJson(Json::Object({{"quantization", name}}), "--formats"));
      if (std::ranges::count(formats, read.decoder.quantization) == 0)
        formats.push_back(read.decoder.quantization);
    }
    return formats;
  }

  TrafficFlags traffic_;
  std::string plot_;
  std::string formats_;
  int64_t max_chips_ = 1024;
  bool json_ = false;
};

const CommandRegistration kRegistration(
    {"size", "Finds the fewest chips that serve some traffic within limits on latency",
     "HuggingFaceTB/SmolLM2-135M-Instruct --rate 20 --prompt-tokens 1024 --ttft-ms 500 --tpot-ms "
     "30",
     MakeCommand<SizeCommand>});

}  // namespace
}  // namespace npukit
