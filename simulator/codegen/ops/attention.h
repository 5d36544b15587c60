#ifndef NPUKIT_SIMULATOR_CODEGEN_OPS_ATTENTION_H_
#define NPUKIT_SIMULATOR_CODEGEN_OPS_ATTENTION_H_

#include "sdk/ir/graph.h"

namespace npukit::sim {

// Whether a node is attention of a sequence over itself, without a cache or grouped heads. A chip's
// compiler builds that from products, and leaves all other attention to a library kernel.
bool IsPlainSelfAttention(const Graph& graph, const Node& node);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_OPS_ATTENTION_H_
