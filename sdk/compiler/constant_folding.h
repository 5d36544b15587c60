#ifndef NPUKIT_SDK_COMPILER_CONSTANT_FOLDING_H_
#define NPUKIT_SDK_COMPILER_CONSTANT_FOLDING_H_

#include "absl/status/status.h"
#include "sdk/compiler/module.h"

namespace npukit {

// Replaces data movement and `affine` on weights with derived weights, which are computed when they
// are needed. A derived weight is named by its expression, so graphs that fold alike share it.
absl::Status FoldConstants(Module& module);

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_CONSTANT_FOLDING_H_
