#ifndef NPUKIT_SDK_COMPILER_REWRITE_H_
#define NPUKIT_SDK_COMPILER_REWRITE_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "sdk/ir/builder.h"
#include "sdk/ir/graph.h"

namespace npukit {

// Gives the new value of the node at `id`. The operands of `node` are already values of `builder`,
// so `builder.Add(node)` keeps it as it is. kNoValue drops a node that nothing uses. The rule is
// not asked about `result` nodes, which go with their op.
using RewriteRule = absl::FunctionRef<ValueId(ValueId id, Node node, GraphBuilder& builder)>;

// Rebuilds `graph` node by node, for `chips` chips, and verifies the result.
absl::Status Rewrite(Graph& graph, int chips, RewriteRule rule);

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_REWRITE_H_
