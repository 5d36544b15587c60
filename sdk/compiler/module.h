// What the compiler works on: graphs that share weights and states by name.
#ifndef NPUKIT_SDK_COMPILER_MODULE_H_
#define NPUKIT_SDK_COMPILER_MODULE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/ir/graph.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// What a weight does in its model. Passes choose weights by this, never by their names.
enum class WeightRole : uint8_t {
  kOther,       // Gains, biases, filters, adapters, and the matrices outside the layers.
  kProjection,  // A matrix of a layer's mixer or dense feed-forward.
  kExpert,      // A matrix of a feed-forward that a router chooses.
  kRouter,      // The matrix that scores the experts.
  kTable,       // Embeddings, which are looked up by row.
  kHead,        // The matrix that gives the logits.
};

// A tensor that is produced on demand, so that compiling holds one weight at a time.
struct Weight {
  static Weight Of(const Tensor& tensor);

  // The elements, as `type`.
  absl::StatusOr<Tensor> Materialize() const;

  // The weight that `transform` makes of this one's elements, as `load` gives them. It has
  // the same role.
  Weight Derive(TensorType result, std::function<Tensor(const Tensor&)> transform) const;

  TensorType type;

  // May give floats of another width than `type` says. Null if only the shape is known.
  std::function<absl::StatusOr<Tensor>()> load;

  WeightRole role = WeightRole::kOther;
};

using WeightTable = std::map<std::string, Weight, std::less<>>;

// Weights with this prefix are for the runtime to read, and stay although no graph uses them.
inline constexpr std::string_view kHostWeightPrefix = "host.";

// What one chip needs, in bytes.
struct Footprint {
  int64_t total() const { return weights + states + activations; }
  Footprint operator+(const Footprint& other) const {
    return {weights + other.weights, states + other.states, activations + other.activations};
  }

  int64_t weights = 0;
  int64_t states = 0;

  // The inputs, outputs and intermediate values of every graph.
  int64_t activations = 0;
};

struct Module {
  // Null if there is none of this name.
  const Graph* FindGraph(std::string_view name) const;

  Footprint BytesPerChip() const;

  std::vector<Graph> graphs;
  WeightTable weights;

  // The types that inputs and outputs have in the program's source, where those are 16-bit floats.
  // The precision pass gives a port its own type if that is the storage type, and otherwise f32.
  std::map<std::string, DType, std::less<>> narrow_inputs;
  std::map<std::string, DType, std::less<>> narrow_outputs;

  // The graphs as one kind of device has serialized them, by name. Others compile the graphs.
  std::string device_fingerprint;
  std::map<std::string, std::string, std::less<>> executables;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_MODULE_H_
