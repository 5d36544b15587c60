// The text form of a graph, for people and tests:
//
//   graph "mlp" {
//     %x = input() "x" : f32[4,8]
//     %w = weight() "w" : bf16[2,8]
//     %y = linear(%x, %w) {activation="relu"} "label" : f32[4,2] pinned
//     output "y" = %y
//   }
//
// `chips=N` and then `op_set=N` may follow the graph's name. Without the latter, the graph has the
// oldest op set that its nodes allow. `_` is an absent operand, and `#` starts a comment.
// Attributes at their defaults, trailing absent operands and labels may be left out.
#ifndef NPUKIT_SDK_IR_TEXT_H_
#define NPUKIT_SDK_IR_TEXT_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "sdk/ir/graph.h"

namespace npukit {

// Parses back to an equal graph.
std::string ToText(const Graph& graph);

// The attributes of `node` that differ from their defaults, as "{key=value, ...}", or "".
std::string AttributesToText(const Node& node);

// The result is verified. A syntax error names its line.
absl::StatusOr<Graph> ParseGraph(std::string_view text);

}  // namespace npukit

#endif  // NPUKIT_SDK_IR_TEXT_H_
