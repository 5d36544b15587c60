// Rewrites a module for a device that lacks `select`, as any device of ABI 1.0 does.
//
// Arithmetic stands in: mask * a + (1 - mask) * b. It gives the same values unless it meets a NaN
// or an infinity that `select` would have passed over, and then it gives a NaN. So the graph gains
// an output that is NaN whenever that may have happened, and the run is refused.
#ifndef NPUKIT_SDK_COMPILER_LEGALIZATION_H_
#define NPUKIT_SDK_COMPILER_LEGALIZATION_H_

#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "sdk/compiler/module.h"
#include "sdk/device/description.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// The name of that output.
inline constexpr std::string_view kLegalizationCheck = "select.guard";

// Gives nothing if the device takes the module as it is.
absl::StatusOr<std::optional<Module>> Legalize(const Module& module, const DeviceInfo& device);

// Removes that output from the results of a run, if they have it, and fails if it is NaN.
absl::Status CheckLegalizedRun(TensorMap& outputs, const DeviceInfo& device);

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_LEGALIZATION_H_
