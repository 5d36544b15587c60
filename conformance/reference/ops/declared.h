// Makes the reference err about as much as a device with declared numerics may, which gives the
// judge of whole models its yardstick. Roundings are made, and other errors are modelled.
#ifndef NPUKIT_CONFORMANCE_REFERENCE_OPS_DECLARED_H_
#define NPUKIT_CONFORMANCE_REFERENCE_OPS_DECLARED_H_

#include "absl/functional/function_ref.h"
#include "conformance/reference/ops/family.h"
#include "sdk/device/numerics.h"

namespace npukit::reference {

using Evaluator = absl::FunctionRef<absl::StatusOr<Results>(const Node& node, Operands in)>;

absl::StatusOr<Results> EvaluateAsDeclared(const Graph& graph, const Node& node, Operands in,
                                           const Numerics& numerics, Evaluator evaluate);

}  // namespace npukit::reference

#endif  // NPUKIT_CONFORMANCE_REFERENCE_OPS_DECLARED_H_
