#ifndef NPUKIT_SDK_COMPILER_PRECISION_H_
#define NPUKIT_SDK_COMPILER_PRECISION_H_

#include "absl/status/status.h"
#include "sdk/compiler/module.h"
#include "sdk/tensor/dtype.h"

namespace npukit {

// Stores matrices, states and computed values as `storage`. Inputs, outputs, vectors such as gains
// and biases, and pinned values stay f32.
absl::Status LowerPrecision(Module& module, DType storage);

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_PRECISION_H_
