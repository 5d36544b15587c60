// Holds the timing model to measurements. docs/timing.md describes the folder that they come in.
#ifndef NPUKIT_TOOLS_ANALYSIS_VALIDATION_H_
#define NPUKIT_TOOLS_ANALYSIS_VALIDATION_H_

#include <string>

#include "absl/status/statusor.h"
#include "sdk/device/description.h"
#include "tools/analysis/comparison.h"

namespace npukit {

struct ValidationOptions {
  // If not empty, only the files about this chip: a preset's name, or "scale-sim".
  std::string only;

  // Added to the settings of every device, such as spec.dram.efficiency=0.8.
  DeviceOptions device;

  // For a fit, which must not see them.
  bool skip_held_out = false;
};

// Runs the files that the folder has. It must have at least one.
absl::StatusOr<Validation> Validate(const std::string& folder,
                                    const ValidationOptions& options = {});

}  // namespace npukit

#endif  // NPUKIT_TOOLS_ANALYSIS_VALIDATION_H_
