#include "sdk/compiler/module.h"

#include <set>
#include <utility>

#include "sdk/base/status.h"
#include "sdk/ir/liveness.h"

namespace npukit {

Weight Weight::Of(const Tensor& tensor) {
  return {tensor.type(), [tensor] { return tensor; }};
}

absl::StatusOr<Tensor> Weight::Materialize() const {
  if (!load) return absl::FailedPreconditionError("the model was opened without its weights");
  NPUKIT_ASSIGN_OR_RETURN(const Tensor tensor, load());
  return tensor.As(type.dtype);
}

Weight Weight::Derive(TensorType result, std::function<Tensor(const Tensor&)> transform) const {
  if (!load) return {.type = std::move(result), .role = role};
  return {std::move(result),
          [load = load, transform = std::move(transform)]() -> absl::StatusOr<Tensor> {
            NPUKIT_ASSIGN_OR_RETURN(const Tensor source, load());
            return transform(source);
          },
          role};
}

const Graph* Module::FindGraph(std::string_view name) const {
  for (const Graph& graph : graphs) {
    if (graph.name == name) return &graph;
  }
  return nullptr;
}

Footprint Module::BytesPerChip() const {
  constexpr int64_t kAlignment = 256;
  std::set<std::string_view> shared;
  Footprint bytes;
  for (const Graph& graph : graphs) {
    bytes.activations += PlanMemory(graph, kAlignment).arena_bytes;
    for (const Output& output : graph.outputs)
      bytes.activations += graph.type(output.value).bytes();
    for (const Node& node : graph.nodes) {
      if (node.op == Op::kInput) {
        bytes.activations += node.type.bytes();
      } else if (node.is_parameter() && shared.insert(node.name).second) {
        (node.op == Op::kWeight ? bytes.weights : bytes.states) += node.type.bytes();
      }
    }
  }
  return bytes;
}

}  // namespace npukit
