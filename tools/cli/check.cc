#include <algorithm>
#include <iostream>

#include "conformance/cases/checkpoint_case.h"
#include "conformance/certification/diagnosis.h"
#include "sdk/base/status.h"
#include "sdk/tensor/safetensors.h"
#include "tools/cli/command.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/verdict.h"

namespace npukit {
namespace {

constexpr int64_t kMaxTokens = 1 << 20;

class CheckCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("--inputs", &inputs_path_, "A safetensors file, as for `forward` (default: random)");
    flags.Add("--prompt-tokens", &inputs_.prompt_tokens, "Random tokens to prefill (default 32)");
    flags.Add("--new-tokens", &inputs_.new_tokens,
              "How many of the last positions to decode (default 8)");
    flags.Add("--images", &inputs_.images, "Random images in the prompt");
    flags.Add("-o,--output", &reproducer_, "Where a reproducer goes (default npukit-reproducer)");
    printer_.Declare(flags);
    model_.Declare(flags);
  }

  absl::StatusOr<Outcome> Run() override {
    if (inputs_.prompt_tokens < 1 || inputs_.new_tokens < 0 || inputs_.images < 0 ||
        std::max({inputs_.prompt_tokens, inputs_.new_tokens, inputs_.images}) > kMaxTokens) {
      return InvalidArgument(
          "--prompt-tokens must be from 1, and --new-tokens and --images from 0, to ", kMaxTokens);
    }
    NPUKIT_RETURN_IF_ERROR(conformance::CheckProblemMayReplace(reproducer_));
    NPUKIT_ASSIGN_OR_RETURN(const ModelSetup setup, model_.Open());
    if (setup.encoder_device)
      return InvalidArgument("`check` takes one device; drop --encoder-device");
    if (!inputs_path_.empty()) {
      NPUKIT_ASSIGN_OR_RETURN(inputs_.given, LoadSafetensors(inputs_path_));
      if (inputs_.given.empty()) return InvalidArgument(inputs_path_, " holds no tensor");
    }
    NPUKIT_ASSIGN_OR_RETURN(
        const auto model,
        conformance::CheckedModel::Prepare(setup.source, setup.options, setup.device, inputs_));
    NPUKIT_ASSIGN_OR_RETURN(const auto declaration, conformance::Declaration::Of(setup.device));
    NPUKIT_ASSIGN_OR_RETURN(const Plugin reference, FindPlugin("reference"));
    conformance::Failure run{.workload = [&](const Plugin& on) { return model.Run(on); },
                             .rules = {.numerics = declaration.numerics},
                             .is_traceable = true};
    run.judge = [&](const TensorMap& outputs) {
      return model.Judge(reference, outputs, run.rules);
    };
    NPUKIT_ASSIGN_OR_RETURN(run.outputs, model.Run(setup.device));
    std::cerr << "running the float64 reference\n";
    conformance::CaseResult result{.name = model_.model()};
    NPUKIT_ASSIGN_OR_RETURN(result.judgement, run.judge(*run.outputs));
    if (const std::string declared = declaration.numerics.ToText(); !declared.empty()) {
      std::cerr << "the bounds follow from the device's numerics: " << declared << '\n';
    }
    if (!result.judgement.passed()) {
      std::cerr << "searching for the first op that departs\n";
      const DeviceFlags& device = model_.device();
      NPUKIT_ASSIGN_OR_RETURN(
          result.diagnosis,
          conformance::Diagnose(
              setup.device, reference, run,
              {reproducer_, conformance::SpellDevice(device.device, device.options)}));
    }
    return printer_.Print(result);
  }

 private:
  ModelFlags model_;
  VerdictPrinter printer_;
  conformance::CheckInputs inputs_;
  std::string inputs_path_;
  std::string reproducer_ = "npukit-reproducer";
};

const CommandRegistration kRegistration(
    {"check", "Holds a model on a device to the reference, and names the first op that departs",
     "openai-community/gpt2 --device ./libvendor.so", MakeCommand<CheckCommand>});

}  // namespace
}  // namespace npukit
