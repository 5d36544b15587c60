#include "tools/analysis/sweep.h"

#include <filesystem>
#include <iostream>

#include "sdk/base/status.h"
#include "tools/cli/command.h"
#include "tools/cli/output_files.h"
#include "tools/cli/workload_flags.h"

namespace npukit {
namespace {

class SweepCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags
        .Add("--vary", &options_.axes,
             "NAME=A,B,...: a spec field, `spec`, a compile option, prompt_tokens or new_tokens; "
             "repeatable")
        .Require();
    flags.Add("-o,--output", &output_, "Write the CSV here instead of to standard output");
    flags.Add("--plot", &plot_, "Write the Pareto plot here, as SVG (default: beside the CSV)");
    flags.Add("--x", &options_.x, "The column along the plot (default seconds)");
    flags.Add("--y", &options_.y,
              "The column up the plot (default estimated_joules, or else peak_tflops)");
    flags.Add("--json", &json_, "Print one JSON object");
    workload_.Declare(flags);
  }

  absl::StatusOr<Outcome> Run() override {
    if (plot_.empty() && !output_.empty())
      plot_ = std::filesystem::path(output_).replace_extension("svg");
    if (!plot_.empty() && plot_ == output_)
      return InvalidArgument("the CSV and the plot are both ", plot_);
    NPUKIT_RETURN_IF_ERROR(CheckOutputs({output_, plot_}));
    NPUKIT_ASSIGN_OR_RETURN(options_.base, workload_.Open());
    options_.threads = workload_.threads();
    NPUKIT_ASSIGN_OR_RETURN(const SweepResult result, Sweep(options_, [&](const Design& design) {
                              return workload_.Run(design);
                            }));
    NPUKIT_RETURN_IF_ERROR(WriteOutputs({{plot_, result.ToSvg()}, {output_, result.ToCsv()}}));
    if (json_) {
      PrintJson(Json::Object({{"points", Json::Array(result.rows)}}));
    } else if (output_.empty()) {
      std::cout << result.ToCsv();
    } else {
      std::cout << "wrote " << result.rows.size() << " points to " << output_ << " and " << plot_
                << '\n';
    }
    return Outcome::kDone;
  }

 private:
  WorkloadFlags workload_;
  SweepOptions options_;
  std::string output_;
  std::string plot_;
  bool json_ = false;
};

const CommandRegistration kRegistration(
    {"sweep", "Estimates a grid of chips and compile options, and marks the Pareto front",
     "openai-community/gpt2 --vary cores=4,8,16 --vary dram.gigabytes_per_second=256,512 -o "
     "sweep.csv",
     MakeCommand<SweepCommand>});

}  // namespace
}  // namespace npukit
