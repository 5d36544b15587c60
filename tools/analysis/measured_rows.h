// What the rows of each file of measurements mean, and which of them are held out of the fit.
#ifndef NPUKIT_TOOLS_ANALYSIS_MEASURED_ROWS_H_
#define NPUKIT_TOOLS_ANALYSIS_MEASURED_ROWS_H_

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "sdk/base/settings.h"
#include "sdk/device/device.h"
#include "tools/analysis/comparison.h"
#include "tools/analysis/prediction.h"

namespace npukit {

struct MeasuredRow {
  // With all but what is predicted. Its unit is "us", "ms" or "cycles".
  Comparison comparison;

  // Times the row's work on the file's chip. Empty if npukit cannot express that work.
  std::function<absl::StatusOr<PredictedTime>(Plugin device)> predict;
};

// Each records a bad cell in the row's status. The columns are in docs/timing.md.
MeasuredRow ReadV6eProduct(const Settings& row);
MeasuredRow ReadV6eRaggedProduct(const Settings& row);
MeasuredRow ReadV6eFeedForward(const Settings& row);
MeasuredRow ReadV6eVectorOp(const Settings& row);
MeasuredRow ReadV6eAttention(const Settings& row);
MeasuredRow ReadV6eLayer(const Settings& row);
MeasuredRow ReadV3Workload(const Settings& row);
MeasuredRow ReadWormholeProduct(const Settings& row);
MeasuredRow ReadInferentiaEncoder(const Settings& row);
MeasuredRow ReadInferentiaGeneration(const Settings& row);
MeasuredRow ReadAtomGeneration(const Settings& row);
MeasuredRow ReadScaleSimProduct(const Settings& row);

}  // namespace npukit

#endif  // NPUKIT_TOOLS_ANALYSIS_MEASURED_ROWS_H_
