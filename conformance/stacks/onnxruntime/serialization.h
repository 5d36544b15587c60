// A serialized executable is its graph, as CBOR after a checksum. Loading compiles it again.
#ifndef NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_SERIALIZATION_H_
#define NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_SERIALIZATION_H_

#include <cstdint>
#include <span>
#include <vector>

#include "conformance/stacks/onnxruntime/graph.h"

namespace npukit::ort {

// Names the format, which depends on neither the host nor the version of ONNX Runtime.
inline constexpr char kFingerprint[] = "onnxruntime-graph-1";

std::vector<uint8_t> Serialize(const Graph& graph);

// Throws NPUKIT_INVALID_ARGUMENT for damaged bytes.
Graph Deserialize(std::span<const uint8_t> bytes);

}  // namespace npukit::ort

#endif  // NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_SERIALIZATION_H_
