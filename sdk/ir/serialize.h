#ifndef NPUKIT_SDK_IR_SERIALIZE_H_
#define NPUKIT_SDK_IR_SERIALIZE_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "sdk/ir/graph.h"

namespace npukit {

// The bytes of graph.proto's Graph. Equal graphs give equal bytes.
std::string SerializeGraph(const Graph& graph);

// The result is verified.
absl::StatusOr<Graph> DeserializeGraph(std::string_view bytes);

}  // namespace npukit

#endif  // NPUKIT_SDK_IR_SERIALIZE_H_
