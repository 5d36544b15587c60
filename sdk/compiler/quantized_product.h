// Builds the nodes of a product by a quantized weight, whether a checkpoint or a pass quantized it.
#ifndef NPUKIT_SDK_COMPILER_QUANTIZED_PRODUCT_H_
#define NPUKIT_SDK_COMPILER_QUANTIZED_PRODUCT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sdk/compiler/module.h"
#include "sdk/compiler/quantized_weight.h"
#include "sdk/ir/builder.h"
#include "sdk/ir/graph.h"
#include "sdk/quant/quantized_type.h"

namespace npukit {

// How the input of a product is rounded. The strings are attributes of `fake_quantize`.
struct ActivationFormat {
  std::string_view element;
  std::string_view row_scale;

  // Inputs for each scale; 0 for one scale for each token.
  int64_t group_size = 0;

  bool operator==(const ActivationFormat& other) const = default;
};

struct QuantizedProjection {
  QuantizedWeight weight;

  // Absent if the input is left alone.
  std::optional<ActivationFormat> activations;

  // f32[1]: a fixed scale of the input, which calibration found.
  std::optional<Weight> activation_scale;
};

// The attributes that make a product read its weight as `type`.
Attributes AttributesOf(const QuantizedType& type);

// Adds `product`, a `linear` or an `expert_linear` whose weight operand is ignored, as a product by
// `projection`. Its weights join `weights` under names that start with `name`. The nodes take the
// builder's label. Products that round the same input in the same way share the nodes that do it.
ValueId AddQuantizedProduct(Node product, const QuantizedProjection& projection,
                            const std::string& name, GraphBuilder& builder, WeightTable& weights);

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_QUANTIZED_PRODUCT_H_
