#ifndef NPUKIT_SDK_COMPILER_DEAD_CODE_H_
#define NPUKIT_SDK_COMPILER_DEAD_CODE_H_

#include "absl/status/status.h"
#include "sdk/compiler/module.h"

namespace npukit {

// Drops the nodes that reach no output and no state, then the weights that nothing uses.
absl::Status EliminateDeadCode(Module& module);

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_DEAD_CODE_H_
