#include <iostream>
#include <utility>

#include "models/pipeline/example_inputs.h"
#include "models/pipeline/model.h"
#include "sdk/base/status.h"
#include "tools/cli/command.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/usage_report.h"

namespace npukit {
namespace {

class EstimateCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("--prompt-tokens", &prompt_tokens_, "Tokens of text in each prompt (default 128)");
    flags.Add("--new-tokens", &new_tokens_, "Tokens to generate (default 128)");
    flags.Add("--images", &images_, "Images in each prompt");
    flags.Add("--json", &json_, "Print one JSON object");
    model_.Declare(flags);
  }

  absl::StatusOr<Outcome> Run() override {
    if (prompt_tokens_ < 1 || new_tokens_ < 1 || images_ < 0)
      return InvalidArgument("--prompt-tokens and --new-tokens must be positive");
    NPUKIT_ASSIGN_OR_RETURN(ModelSetup setup, model_.Open({.weights = false}));
    setup.device.options.settings["timing_only"] = "1";
    setup.options.output = DecoderOutput::kLogits;
    NPUKIT_ASSIGN_OR_RETURN(Package package, setup.Compile({.seq_len = prompt_tokens_ + new_tokens_,
                                                            .enc_seq_len = prompt_tokens_}));
    NPUKIT_ASSIGN_OR_RETURN(Model model, Model::Load(package, setup.device));
    NPUKIT_ASSIGN_OR_RETURN(const TensorMap inputs,
                            ExampleInputs(package, {.batch_size = package.options.batch_size,
                                                    .tokens = prompt_tokens_,
                                                    .images = images_}));
    NPUKIT_ASSIGN_OR_RETURN(std::vector<Request> requests,
                            model.MakeRequests(inputs, {.max_new_tokens = new_tokens_}));
    NPUKIT_RETURN_IF_ERROR(model.Generate(std::move(requests)).status());
    const GenerationUsage usage = model.TakeUsage();
    if (json_) {
      PrintJson(Json::Object({{"simulated", SimulatedJson(usage)}}));
    } else {
      std::cout << SimulatedSummary(usage, model.decoder().device().info().name);
    }
    return Outcome::kDone;
  }

 private:
  ModelFlags model_;
  int64_t prompt_tokens_ = 128;
  int64_t new_tokens_ = 128;
  int64_t images_ = 0;
  bool json_ = false;
};

const CommandRegistration kRegistration(
    {"estimate", "Times a model on the simulator from its config.json alone",
     "openai-community/gpt2 --prompt-tokens 512 --new-tokens 64", MakeCommand<EstimateCommand>});

}  // namespace
}  // namespace npukit
