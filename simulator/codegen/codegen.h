#ifndef NPUKIT_SIMULATOR_CODEGEN_CODEGEN_H_
#define NPUKIT_SIMULATOR_CODEGEN_CODEGEN_H_

#include "absl/status/statusor.h"
#include "sdk/ir/graph.h"
#include "simulator/isa/program.h"
#include "simulator/spec/spec.h"

namespace npukit::sim {

// Lowers a verified graph to a tile program for `spec`.
absl::StatusOr<Program> GenerateProgram(const Spec& spec, const Graph& graph);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_CODEGEN_H_
