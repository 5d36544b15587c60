// What a node asks of a device: an op set, and optional features. The nodes here are verified.
#ifndef NPUKIT_SDK_IR_OP_SET_H_
#define NPUKIT_SDK_IR_OP_SET_H_

#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "sdk/ir/graph.h"
#include "sdk/ir/ops.h"

namespace npukit {

// Every feature that some node can need, each once, in the order of the ops.
std::vector<Feature> AllOpFeatures();

std::vector<Feature> FeaturesOf(const Graph& graph, const Node& node);

// The oldest op set that has the node's op, element types and attribute values, or all the nodes'.
int OldestOpSet(const Graph& graph, const Node& node);
int OldestOpSet(const Graph& graph);

// Refuses an op set that this npukit does not know.
absl::Status CheckKnownOpSet(int op_set);

// Whether the nodes of a graph of `op_set` list the attribute when they are stored or sent.
bool HasAttribute(int op_set, Op op, std::string_view key);

// How many of the node's operands such a graph lists: all but those that joined the op later.
size_t OperandCount(int op_set, const Node& node);

// Gives a node that was read from such a graph the operands and attributes that joined later.
void AddLaterDefaults(int op_set, Node& node);

}  // namespace npukit

#endif  // NPUKIT_SDK_IR_OP_SET_H_
