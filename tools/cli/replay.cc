#include "conformance/certification/reproducer.h"
#include "sdk/base/status.h"
#include "tools/cli/command.h"
#include "tools/cli/device_flags.h"
#include "tools/cli/verdict.h"

namespace npukit {
namespace {

class ReplayCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("DIR", &folder_, "A reproducer that `certify` or `check` wrote").Require();
    flags.Add("--suite", &suite_, "The suite version whose bounds hold (default: the newest)");
    printer_.Declare(flags);
    device_.Declare(flags);
  }

  absl::StatusOr<Outcome> Run() override {
    NPUKIT_ASSIGN_OR_RETURN(const Plugin device, device_.GetPlugin());
    NPUKIT_ASSIGN_OR_RETURN(const Plugin reference, FindPlugin("reference"));
    NPUKIT_ASSIGN_OR_RETURN(const auto result,
                            conformance::ReplayFolder(device, reference, folder_, suite_));
    return printer_.Print(result);
  }

 private:
  DeviceFlags device_;
  VerdictPrinter printer_;
  std::string folder_;
  int64_t suite_ = conformance::kNewestSuite;
};

const CommandRegistration kRegistration({"replay", "Runs and judges a reproducer",
                                         "npukit-reproducer --device ./libvendor.so",
                                         MakeCommand<ReplayCommand>});

}  // namespace
}  // namespace npukit
