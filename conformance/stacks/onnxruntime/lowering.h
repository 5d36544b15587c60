// Writes npukit's ops as ONNX nodes. Arithmetic is in fp32, between casts from and to the declared
// types. Data movement stays in the declared type, so it keeps the bits.
#ifndef NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_LOWERING_H_
#define NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_LOWERING_H_

#include <vector>

#include "conformance/stacks/onnxruntime/graph.h"
#include "conformance/stacks/onnxruntime/session.h"

namespace npukit::ort {

struct Operand {
  Name name;  // Empty if the operand is absent.
  Type type;
};

// Returns the node's value, in its declared type. It takes every op but the parameters and those
// of attention.h.
Name Lower(const Node& node, const std::vector<Operand>& operands, ModelBuilder& model);

}  // namespace npukit::ort

#endif  // NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_LOWERING_H_
