// Pipeline parallelism: a decoder's graphs, cut between layers.
#ifndef NPUKIT_SDK_RUNTIME_STAGES_H_
#define NPUKIT_SDK_RUNTIME_STAGES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "sdk/compiler/module.h"
#include "sdk/ir/graph.h"

namespace npukit {

// Each stage has an equal share of the layers that have states, and ends where the least has to be
// passed on. Parameters and outputs keep their names. A value that a later stage needs is an output
// of its own stage, and an input of the same name there.
absl::StatusOr<std::vector<Graph>> CutIntoStages(const Graph& graph, int64_t stages);

// The same for every graph of a module, to measure each stage's memory by. They have no weights.
absl::StatusOr<std::vector<Module>> CutIntoStages(const Module& module, int64_t stages);

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_STAGES_H_
