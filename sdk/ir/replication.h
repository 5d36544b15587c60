#ifndef NPUKIT_SDK_IR_REPLICATION_H_
#define NPUKIT_SDK_IR_REPLICATION_H_

#include <vector>

#include "sdk/ir/graph.h"

namespace npukit {

// For each value, whether it is sure to be the same on every chip.
std::vector<bool> FindReplicated(const Graph& graph);

}  // namespace npukit

#endif  // NPUKIT_SDK_IR_REPLICATION_H_
