#include <chrono>
#include <iostream>

#include "sdk/base/status.h"
#include "tools/analysis/traffic/design.h"
#include "tools/analysis/traffic/metrics.h"
#include "tools/analysis/traffic/report.h"
#include "tools/cli/command.h"
#include "tools/cli/output_files.h"
#include "tools/cli/traffic_flags.h"

namespace npukit {
namespace {

class TrafficCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("--json", &json_, "Print one JSON object");
    flags.Add("-o,--csv", &csv_, "Write a row for each request here");
    flags.Add("--html", &html_, "Write a page of latency distributions and load over time here");
    flags.Add("--replicas", &replicas_, "Copies of the model behind the router (default 1)");
    flags.Add("--prefill-replicas", &prefill_replicas_,
              "Further copies that prefill, and send each cache to the others");
    flags.Add("--exact", &exact_, "Simulate every step, and interpolate none");
    traffic_.Declare(flags);
  }

  absl::StatusOr<Outcome> Run() override {
    NPUKIT_RETURN_IF_ERROR(CheckOutputs({csv_, html_}));
    NPUKIT_ASSIGN_OR_RETURN(TrafficFlags::Setup setup, traffic_.Open());
    auto& [trace, limits, fleet, design] = setup;
    fleet.replicas = replicas_;
    fleet.prefill_replicas = prefill_replicas_;
    design.exact = exact_;
    NPUKIT_ASSIGN_OR_RETURN(const auto loaded, traffic::SimulatedServer::Load(design, trace));
    for (const std::string& note : FeaturesTurnedOff(loaded.model(), design.policy))
      std::cerr << note << '\n';
    const traffic::Server server = loaded.Limited();
    NPUKIT_ASSIGN_OR_RETURN(const traffic::Result result,
                            Simulate(trace, server, fleet, {.progress = Progress(trace.size())}));
    Json metrics = Metrics(trace, result, limits);
    const int64_t chips = server.chips * (replicas_ + prefill_replicas_);
    const int64_t longest = serving::Scheduler(server.schedule).capacity();
    metrics.Set("chips", chips);
    metrics.Set("batch_size", loaded.options().batch_size);
    metrics.Set("longest_sequence", longest);
    const std::string title = absl::StrCat(traffic_.model(), " on ", chips, " x ",
                                           loaded.model().decoder->device().info().name);
    NPUKIT_RETURN_IF_ERROR(
        WriteOutputs({{csv_, csv_.empty() ? "" : RequestsCsv(trace, result)},
                      {html_, html_.empty() ? "" : Page(title, metrics, trace, result)}}));
    if (json_) {
      PrintJson(metrics);
    } else {
      std::cout << title << ", with " << loaded.options().batch_size
                << " slots a replica and sequences of up to " << longest << " tokens\n"
                << traffic::Summary(metrics);
    }
    return Outcome::kDone;
  }

 private:
  static std::function<void(int64_t)> Progress(size_t total) {
    using Clock = std::chrono::steady_clock;
    return [total, last = Clock::now()](int64_t ended) mutable {
      if (Clock::now() - last < std::chrono::seconds(5)) return;
      last = Clock::now();
      std::cerr << ended << " of " << total << " requests have ended\n";
    };
  }

  TrafficFlags traffic_;
  std::string csv_;
  std::string html_;
  int64_t replicas_ = 1;
  int64_t prefill_replicas_ = 0;
  bool exact_ = false;
  bool json_ = false;
};

const CommandRegistration kRegistration(
    {"traffic", "Replays requests on simulated servers, from a model's config.json alone",
     "HuggingFaceTB/SmolLM2-135M-Instruct --rate 20 --prompt-tokens 1024 --new-tokens 128 --html "
     "traffic.html",
     MakeCommand<TrafficCommand>});

}  // namespace
}  // namespace npukit
