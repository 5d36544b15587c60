#ifndef NPUKIT_SDK_COMPILER_QUANTIZATION_H_
#define NPUKIT_SDK_COMPILER_QUANTIZATION_H_

#include <cstdint>

#include "absl/status/status.h"
#include "sdk/compiler/module.h"

namespace npukit {

struct QuantizationScheme {
  int bits = 4;

  // Weights per scale, along a row; 0 for one scale per row. A row that it does not divide uses
  // the greatest common divisor.
  int64_t group_size = 0;
};

// Turns the linear ops of projections and experts into quantized ones. Each group is
// rounded to nearest on a symmetric grid whose last step is the group's largest magnitude.
absl::Status QuantizeWeights(Module& module, const QuantizationScheme& scheme);

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_QUANTIZATION_H_
