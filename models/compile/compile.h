// From a checkpoint to a package. Public API.
#ifndef NPUKIT_MODELS_COMPILE_COMPILE_H_
#define NPUKIT_MODELS_COMPILE_COMPILE_H_

#include "absl/status/statusor.h"
#include "models/checkpoint/checkpoint.h"
#include "models/compile/sizing.h"
#include "sdk/compiler/options.h"
#include "sdk/package/package.h"

namespace npukit {

// Checks the config and every weight's shape, and builds and optimizes the graphs. No weight is
// read until the package is saved or loaded. The paths of LoRA adapters are folders.
absl::StatusOr<Package> CompileModel(const Checkpoint& checkpoint,
                                     const CompileOptions& options = {}, const Sizing& sizing = {});

struct CalibratedWeights;

// As above, with the decoder's weights as calibration rounded them. That needs a device, so
// `calibration_text` is for ModelSource::Compile, which calls this.
absl::StatusOr<Package> CompileModel(const Checkpoint& checkpoint, const CompileOptions& options,
                                     const Sizing& sizing, const CalibratedWeights* calibrated);

}  // namespace npukit

#endif  // NPUKIT_MODELS_COMPILE_COMPILE_H_
