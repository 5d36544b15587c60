#include "conformance/cases/exported_cases.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "conformance/cases/model_cases.h"
#include "models/pipeline/example_inputs.h"
#include "sdk/base/status.h"
#include "sdk/frontend/torch_export.h"
#include "sdk/runtime/program.h"

namespace npukit::conformance {
namespace {

using namespace std::string_view_literals;

struct Archive {
  std::string_view name;
  std::string_view bytes;
};

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the generated list decides the size.
constexpr Archive kArchives[] = {
#include "conformance/cases/diffusion_archives.inc"
};

absl::StatusOr<TensorMap> Run(const Archive& archive, const Plugin& device, const Trial& trial) {
  NPUKIT_ASSIGN_OR_RETURN(
      const ExportedProgram exported,
      ExportedProgram::Parse(std::string(archive.bytes), std::string(archive.name)));
  NPUKIT_ASSIGN_OR_RETURN(const Package package,
                          exported.Compile({.decoder = {.precision = PrecisionOf(trial)}}));
  NPUKIT_ASSIGN_OR_RETURN(TensorMap inputs, ExampleInputs(package, {.seed = trial.seed}));
  // From the range of the noise, -2 to 2, to that of a schedule and of picture sizes.
  for (auto& [name, tensor] : inputs) {
    if (name != "timestep" && name != "time_ids") continue;
    for (float& value : tensor.mutable_values<float>())
      value = static_cast<float>(static_cast<int>((value + 2) * 250));
  }
  NPUKIT_ASSIGN_OR_RETURN(const Program program, Program::Load(package, device));
  return program.Run(inputs);
}

}  // namespace

std::vector<Case> ExportedCases() {
  std::vector<Case> cases;
  for (const char* feature : {"vae", "unet", "controlnet"}) {
    for (const Archive& archive : kArchives) {
      if (!archive.name.starts_with(feature)) continue;
      cases.push_back(MakeRowJudgedCase(absl::StrCat("model/diffusion/", archive.name), feature,
                                        [&archive](const Plugin& device, const Trial& trial) {
                                          return Run(archive, device, trial);
                                        }));
    }
  }
  return cases;
}

}  // namespace npukit::conformance
