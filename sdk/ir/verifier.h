#ifndef NPUKIT_SDK_IR_VERIFIER_H_
#define NPUKIT_SDK_IR_VERIFIER_H_

#include "absl/status/status.h"
#include "sdk/ir/graph.h"

namespace npukit {

// Checks every rule of docs/ops.md that does not depend on values. Code that takes a Graph may
// assume that it passes, and code that reads one from outside must call this.
absl::Status Verify(const Graph& graph);

}  // namespace npukit

#endif  // NPUKIT_SDK_IR_VERIFIER_H_
