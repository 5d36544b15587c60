// The ops that ONNX cannot express: it has no state that is updated in place, and its masks
// multiply an unseen value by zero, which keeps a NaN. The host finds and copies rows here, and
// ONNX Runtime still does all the arithmetic and rounding.
#ifndef NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_ATTENTION_H_
#define NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_ATTENTION_H_

#include <cstdint>
#include <memory>

#include "conformance/stacks/onnxruntime/graph.h"
#include "conformance/stacks/onnxruntime/session.h"
#include "conformance/stacks/onnxruntime/step.h"

namespace npukit::ort {

// For node `index`, an `attention` or a `paged_attention`. The graph must outlive the step.
std::unique_ptr<Step> MakeAttention(const Runtime& runtime, const Graph& graph, int32_t index);

// For a `kv_write`. The step writes into the pool that is its operand.
std::unique_ptr<Step> MakeKvWrite(const Runtime& runtime, const Graph& graph, int32_t index);

}  // namespace npukit::ort

#endif  // NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_ATTENTION_H_
