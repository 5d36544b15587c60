// Graphs over the modules of a checkpoint. A module's name is that of its tensors, without
// ".weight" or ".bias".
#ifndef NPUKIT_MODELS_BLOCKS_NETWORK_H_
#define NPUKIT_MODELS_BLOCKS_NETWORK_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "models/checkpoint/adapters.h"
#include "models/checkpoint/checkpoint.h"
#include "models/checkpoint/module_change.h"
#include "sdk/compiler/module.h"
#include "sdk/ir/builder.h"

namespace npukit {

// A linear module, or some of its outputs.
struct Projection {
  // The `count` outputs from `first` on, of a module that holds several projections side by side.
  Projection Part(int64_t first, int64_t count) const {
    Projection part = *this;
    part.outputs = count;
    part.first_output = first;
    part.fused_outputs = outputs;
    return part;
  }

  // The outputs of the whole module.
  int64_t stored_outputs() const { return fused_outputs > 0 ? fused_outputs : outputs; }

  // Empty if there is no such projection.
  std::string name;
  int64_t inputs = 0;
  int64_t outputs = 0;
  bool bias = false;

  // Stored as [inputs, outputs], as GPT-2's are.
  bool transposed = false;

  // Set by Part.
  int64_t first_output = 0;
  int64_t fused_outputs = 0;

  // The module whose matrix this one uses, if not its own.
  std::string tied_to;
};

struct Norm {
  enum class Kind : uint8_t { kRms, kLayer };

  Norm Named(std::string module) const {
    return {kind, epsilon, gain_offset, bias, std::move(module), has_gain};
  }

  Kind kind = Kind::kRms;
  double epsilon = 1e-6;

  // Added to the stored gain.
  double gain_offset = 0;
  bool bias = false;

  // Empty if there is no such norm.
  std::string name;

  bool has_gain = true;
};

// An embedding table.
struct Table {
  // Empty if there is no such table.
  std::string name;
  int64_t rows = 0;

  // Rows before the first that is used.
  int64_t skipped = 0;

  // Multiplies the rows that are looked up.
  double scale = 1;
};

// How seeded weights are drawn.
inline constexpr Init kBiasInit{0, 0.1};
inline constexpr Init kGainInit{1, 0.3};
Init MatrixInit(int64_t inputs);

class QuantizedCheckpoint;

struct NetworkSources {
  const Checkpoint& checkpoint;

  // Receives each weight that a graph comes to use.
  WeightTable& weights;

  // Null for a graph that takes no adapter ids.
  Adapters* adapters = nullptr;

  // The adapter that is merged into the weights, or null.
  Adapters* merged = nullptr;

  // Whether values will be stored as fp16.
  bool narrow_range = false;

  // Reads the matrices that `checkpoint` holds as codes. If it is null, all must be floats.
  const QuantizedCheckpoint* quantized = nullptr;
};

// A graph builder that can reach a checkpoint. Activations are [rows, tokens, width].
class Network : public GraphBuilder {
 public:
  Network(std::string name, const NetworkSources& sources)
      : GraphBuilder(std::move(name)), sources_(sources) {}

  const NetworkSources& sources() const { return sources_; }

  // A tensor of the checkpoint, by its full name.
  ValueId Stored(const std::string& name, Shape shape, Init init,
                 WeightRole role = WeightRole::kOther);

  // A weight that the model computes. If the name is already taken, the earlier weight is used.
  ValueId Computed(const std::string& name, const npukit::Weight& weight);

  ValueId Indices(std::string_view name, Shape shape) {
    return Input(name, {DType::kI32, std::move(shape)});
  }
  ValueId Sum(ValueId a, ValueId b) { return Add(Op::kAdd, {a, b}); }

  // The rows of a table that are in use, [rows, width].
  ValueId Rows(const Table& table, int64_t width);

  // The rows of a table that `ids` name, not yet scaled.
  ValueId LookUp(const Table& table, int64_t width, ValueId ids);

  ValueId Project(ValueId x, const Projection& projection, WeightRole role = WeightRole::kOther);

  // The matrix [outputs,inputs] of a projection, as floats even if it is stored as codes.
  ValueId Matrix(const Projection& projection, WeightRole role = WeightRole::kOther);

  // The share of a fused module's tensor that belongs to `projection`.
  ValueId Share(ValueId whole, int64_t axis, const Projection& projection);

  // The whole module as the checkpoint has it, before any adapter.
  BaseModule BaseOf(const Projection& projection) const;

  // f32[size], all of one value.
  ValueId Constant(int64_t size, double value);

  ValueId Normalize(ValueId x, const Norm& norm);

  // A convolution whose windows `x` already holds, each flattened as the kernel is. An `order`
  // permutes the kernel's axes first. Unlike convolution.h, it needs no optional feature of a
  // device.
  ValueId ProjectWindows(ValueId x, const std::string& module, Shape kernel, bool bias,
                         const Shape& order = {});

 private:
  ValueId Multiply(ValueId x, const Projection& projection, WeightRole role);

  // The whole matrix of a module, as it is stored.
  ValueId StoredMatrix(const Projection& projection, Init init, WeightRole role);

  NetworkSources sources_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_NETWORK_H_
