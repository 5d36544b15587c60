#ifndef NPUKIT_SDK_COMPILER_COMPILER_H_
#define NPUKIT_SDK_COMPILER_COMPILER_H_

#include "absl/status/status.h"
#include "sdk/compiler/module.h"
#include "sdk/compiler/options.h"
#include "sdk/tensor/dtype.h"

namespace npukit {

struct CalibratedWeights;

DType StorageType(Precision precision);

// Runs the target-independent passes over f32, single-chip graphs. Each pass verifies its result.
absl::Status Optimize(Module& module, const ModuleOptions& options,
                      const CalibratedWeights* calibrated = nullptr);

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_COMPILER_H_
