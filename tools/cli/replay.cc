#include "conformance/certification/diagnosis.h"
#include "sdk/base/status.h"
#include "sdk/ir/ops.h"
#include "tools/cli/command.h"
#include "tools/cli/device_flags.h"
#include "tools/cli/verdict.h"

namespace npukit {
namespace {

class ReplayCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("DIR", &folder_, "A reproducer that `certify` or `check` wrote").Require();
    printer_.Declare(flags);
    device_.Declare(flags);
  }

  absl::StatusOr<Outcome> Run() override {
    NPUKIT_ASSIGN_OR_RETURN(const auto problem, conformance::LoadProblem(folder_));
    NPUKIT_ASSIGN_OR_RETURN(const Plugin device, device_.GetPlugin());
    NPUKIT_RETURN_IF_ERROR(Device::Open(device).status());
    NPUKIT_ASSIGN_OR_RETURN(const Plugin reference, FindPlugin("reference"));
    conformance::CaseResult result{.name = std::string(NameOf(problem.op))};
    NPUKIT_ASSIGN_OR_RETURN(result.judgement, Replay(device, reference, problem));
    return printer_.Print(result);
  }

 private:
  DeviceFlags device_;
  VerdictPrinter printer_;
  std::string folder_;
};

const CommandRegistration kRegistration({"replay", "Runs and judges a one-op reproducer",
                                         "npukit-reproducer --device ./libvendor.so",
                                         MakeCommand<ReplayCommand>});

}  // namespace
}  // namespace npukit
