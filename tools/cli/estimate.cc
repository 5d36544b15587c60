#include <chrono>
#include <iostream>

#include "sdk/base/status.h"
#include "sdk/runtime/execution_hook.h"
#include "tools/analysis/expert_report.h"
#include "tools/cli/command.h"
#include "tools/cli/report_flags.h"
#include "tools/cli/usage_report.h"
#include "tools/cli/workload_flags.h"

namespace npukit {
namespace {

class EstimateCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("--json", &json_, "Print one JSON object");
    reports_.Declare(flags);
    workload_.Declare(flags);
  }

  absl::StatusOr<Outcome> Run() override {
    NPUKIT_ASSIGN_OR_RETURN(Design design, workload_.Open());
    NPUKIT_RETURN_IF_ERROR(reports_.Prepare(design.device));
    using Clock = std::chrono::steady_clock;
    const ExecutionHook progress([runs = int64_t{0}, last = Clock::now()]() mutable {
      ++runs;
      if (Clock::now() - last < std::chrono::seconds(5)) return absl::OkStatus();
      last = Clock::now();
      std::cerr << runs << " chunks and steps have been timed\n";
      return absl::OkStatus();
    });
    NPUKIT_ASSIGN_OR_RETURN(const Estimate estimate, workload_.Run(design));
    const auto& [usage, device, is_single_execution, memory] = estimate;
    const Json experts = ExpertLoadOf(device);
    const std::string answer =
        (is_single_execution ? ForwardSummary(usage.prefill, device.info().name)
                             : SimulatedSummary(usage, device.info().name)) +
        (memory.has_value() ? memory->ToText() : "") + ExpertSummary(experts);
    Json json = Json::Object({{"simulated", SimulatedJson(usage)}});
    if (memory.has_value()) json.Set("memory", memory->ToJson());
    if (!experts.is_null()) json.Set("experts", experts);
    if (json_) {
      PrintJson(json);
    } else {
      std::cout << answer;
    }
    NPUKIT_RETURN_IF_ERROR(reports_.Write(device, json_ ? std::cerr : std::cout,
                                          workload_.Describe(estimate) + answer));
    return Outcome::kDone;
  }

 private:
  WorkloadFlags workload_;
  ReportFlags reports_;
  bool json_ = false;
};

const CommandRegistration kRegistration(
    {"estimate", "Times a model on the simulator from its config.json alone",
     "openai-community/gpt2 --prompt-tokens 512 --new-tokens 64 --report",
     MakeCommand<EstimateCommand>});

}  // namespace
}  // namespace npukit
