// Calibrates a model's quantization on a text: the model reads the text in floats, on a device, and
// its weights are then rounded so as to change its products on that text as little as possible.
#ifndef NPUKIT_MODELS_PIPELINE_CALIBRATION_H_
#define NPUKIT_MODELS_PIPELINE_CALIBRATION_H_

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "models/checkpoint/checkpoint.h"
#include "sdk/compiler/options.h"
#include "sdk/compiler/quantization.h"
#include "sdk/device/device.h"

namespace npukit {

// It keeps its last result, since a model is compiled again whenever its inputs outgrow it.
// Thread-safe, and for one checkpoint only.
class Calibrator {
 public:
  // `options` are resolved, as those of a package are. `progress` may be null.
  absl::StatusOr<std::shared_ptr<const CalibratedWeights>> Calibrate(
      const Checkpoint& checkpoint, const CompileOptions& options, const Plugin& device,
      const std::function<void(std::string_view)>& progress);

 private:
  std::mutex mutex_;
  std::string text_;
  ModuleOptions options_;
  std::shared_ptr<const CalibratedWeights> weights_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_CALIBRATION_H_
