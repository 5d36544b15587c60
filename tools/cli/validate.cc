#include <iostream>

#include "sdk/base/status.h"
#include "tools/analysis/validation.h"
#include "tools/cli/command.h"
#include "tools/cli/device_flags.h"

namespace npukit {
namespace {

class ValidateCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("FOLDER", &folder_, "The folder of measurements; see docs/timing.md").Require();
    flags.Add("--only", &only_, "Only the files about this preset, or scale-sim");
    flags.Add("--device-option", &device_.options,
              "spec.FIELD=VALUE, to try a change to the presets; repeatable");
    flags.Add("--skip-held-out", &skip_held_out_, "Only the rows that a fit may see");
    flags.Add("--rows", &rows_, "Also list every row");
    flags.Add("--json", &json_, "Print one JSON object");
  }

  absl::StatusOr<Outcome> Run() override {
    NPUKIT_ASSIGN_OR_RETURN(Plugin changes, device_.GetPlugin());
    // Each file has its own preset, unless an option replaces it.
    if (changes.options.settings["spec"] == "atom") changes.options.settings.erase("spec");
    NPUKIT_ASSIGN_OR_RETURN(const Validation validation,
                            Validate(folder_, {only_, changes.options, skip_held_out_}));
    if (json_) {
      PrintJson(validation.ToJson());
    } else {
      std::cout << (rows_ ? validation.RowTable() + "\n" : "") << validation.SummaryTable();
    }
    return Outcome::kDone;
  }

 private:
  std::string folder_;
  std::string only_;
  DeviceFlags device_;
  bool skip_held_out_ = false;
  bool rows_ = false;
  bool json_ = false;
};

const CommandRegistration kRegistration(
    {"validate", "Compares the timing model with measurements of real chips",
     "measurements/ --rows", MakeCommand<ValidateCommand>});

}  // namespace
}  // namespace npukit
