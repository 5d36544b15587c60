// Holds the timing model to measurements. docs/timing.md describes the folder that they come in.
#ifndef NPUKIT_TOOLS_ANALYSIS_VALIDATION_H_
#define NPUKIT_TOOLS_ANALYSIS_VALIDATION_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/base/json.h"
#include "sdk/device/description.h"

namespace npukit {

struct Comparison {
  // The signed share by which the prediction is off.
  double error() const { return predicted / measured - 1; }

  std::string suite;
  std::string name;
  std::string unit;
  double measured = 0;
  double predicted = 0;

  // Whether the row was kept out of the fit of the presets: every second one of its kind.
  bool held_out = false;
};

struct Validation {
  // Markdown. The second lists every row.
  std::string SummaryTable() const;
  std::string RowTable() const;
  Json ToJson() const;

  std::vector<Comparison> rows;

  // The names of rows whose work npukit cannot express.
  std::vector<std::string> skipped;
};

struct ValidationOptions {
  // If not empty, only the files about this chip: a preset's name, or "scale-sim".
  std::string only;

  // Added to the settings of every device, such as spec.dram.efficiency=0.8.
  DeviceOptions device;
};

// Runs the files that the folder has. It must have at least one.
absl::StatusOr<Validation> Validate(const std::string& folder,
                                    const ValidationOptions& options = {});

}  // namespace npukit

#endif  // NPUKIT_TOOLS_ANALYSIS_VALIDATION_H_
