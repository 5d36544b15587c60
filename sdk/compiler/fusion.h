#ifndef NPUKIT_SDK_COMPILER_FUSION_H_
#define NPUKIT_SDK_COMPILER_FUSION_H_

#include "absl/status/status.h"
#include "sdk/compiler/module.h"

namespace npukit {

// Moves a bias, an activation and a residual into the linear op before them, and turns
// `mul(activation(a), b)` into `gated`. Leaves the replaced nodes to EliminateDeadCode.
absl::Status FuseOps(Module& module);

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_FUSION_H_
