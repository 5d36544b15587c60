#ifndef NPUKIT_SDK_COMPILER_QUANTIZATION_H_
#define NPUKIT_SDK_COMPILER_QUANTIZATION_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "sdk/compiler/module.h"
#include "sdk/quant/quantized_type.h"

namespace npukit {

struct QuantizationScheme {
  int bits = 4;

  // Weights per scale, along a row; 0 for one scale per row. A row that it does not divide uses
  // the greatest common divisor.
  int64_t group_size = 0;

  // The rest of the QuantizedType.
  std::string_view element = kIntegerElement;
  int64_t block_rows = 1;
  DType scale = DType::kF32;
};

// The attributes that make a `quantized_linear` read its weight as `type`.
Attributes AttributesOf(const QuantizedType& type);

// Turns the linear ops of projections and experts into quantized ones, by rounding to nearest.
absl::Status QuantizeWeights(Module& module, const QuantizationScheme& scheme);

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_QUANTIZATION_H_
