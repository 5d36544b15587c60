#ifndef NPUKIT_MODELS_BLOCKS_NETWORK_H_
#define NPUKIT_MODELS_BLOCKS_NETWORK_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "models/blocks/spec.h"
#include "models/checkpoint/adapters.h"
#include "models/checkpoint/checkpoint.h"
#include "sdk/compiler/module.h"
#include "sdk/ir/builder.h"

namespace npukit {

// How seeded weights are drawn.
inline constexpr Init kBiasInit{0, 0.1};
inline constexpr Init kGainInit{1, 0.3};
Init MatrixInit(int64_t inputs);

struct NetworkSources {
  const Checkpoint& checkpoint;

  // Receives each weight that a graph comes to use.
  WeightTable& weights;

  // Null for a graph that takes no adapter ids.
  Adapters* adapters = nullptr;

  // Whether values will be stored as fp16.
  bool narrow_range = false;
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

  // A weight that the model computes. The first of each name stands.
  ValueId Computed(const std::string& name, const npukit::Weight& weight);

  ValueId Indices(std::string_view name, Shape shape) {
    return Input(name, {DType::kI32, std::move(shape)});
  }
  ValueId Sum(ValueId a, ValueId b) { return Add(Op::kAdd, {a, b}); }

  // The rows of a table that are in use, [rows, width].
  ValueId Rows(const Table& table, int64_t width);

  ValueId Project(ValueId x, const Projection& projection, WeightRole role = WeightRole::kOther);
  ValueId Normalize(ValueId x, const Norm& norm);

  // A convolution whose windows `x` already holds, each flattened as the kernel is. An `order`
  // permutes the kernel's axes first. Unlike convolution.h, it needs no optional feature of a
  // device.
  ValueId ProjectWindows(ValueId x, const std::string& module, Shape kernel, bool bias,
                         const Shape& order = {});

 private:
  ValueId Multiply(ValueId x, const Projection& projection, WeightRole role);
  ValueId MultiplyPacked(ValueId x, const Projection& projection);
  ValueId AddLora(ValueId x, ValueId y, const Projection& projection);

  // The share of a fused module's tensor that belongs to `projection`.
  ValueId Share(ValueId whole, int64_t axis, const Projection& projection);

  NetworkSources sources_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_NETWORK_H_
