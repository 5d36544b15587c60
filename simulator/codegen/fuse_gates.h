#ifndef NPUKIT_SIMULATOR_CODEGEN_FUSE_GATES_H_
#define NPUKIT_SIMULATOR_CODEGEN_FUSE_GATES_H_

#include <string_view>

#include "sdk/ir/graph.h"

namespace npukit::sim {

// A linear op with this attribute, an activation f, multiplies its result by f of the operand in
// the residual's place. Only code generation knows this form.
inline constexpr std::string_view kGateAttribute = "gate";

// Moves each `gated` into the linear op that makes its second operand, where nothing else needs
// that value, so that the vector unit gates one tile while the array multiplies the next.
Graph FuseGates(Graph graph);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_FUSE_GATES_H_
