// The values that the weights of one quantized matrix can take. Quantizing is two choices: the
// grid, and then a code on that grid for each weight.
#ifndef NPUKIT_SDK_QUANT_GRID_H_
#define NPUKIT_SDK_QUANT_GRID_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "sdk/quant/quantized_type.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// Scales in e4m3 span too small a range by themselves, so NVFP4 multiplies them all by one f32.
inline bool HasTensorScale(const QuantizedType& type) { return type.scale == DType::kF8E4M3; }

// The values of one block of weights.
struct BlockGrid {
  // The nearest code. `weight` is finite unless the scale is not.
  int CodeOf(float weight) const {
    const float steps = std::isnormal(scale) ? weight / scale : 0;
    if (element->floating) return element->floating->Encode(steps);
    const auto low = static_cast<float>(-zero_point);
    const auto high = static_cast<float>((1 << element->bits) - 1 - zero_point);
    return zero_point + static_cast<int>(std::rint(std::max(low, std::min(steps, high))));
  }

  float ValueOf(int code) const {
    return scale * (element->floating ? element->floating->values()[code]
                                      : static_cast<float>(code - zero_point));
  }

  const ElementFormat* element = nullptr;
  float scale = 0;
  int zero_point = 0;
};

struct Grid {
  // The blocks that a row of the matrix passes through, from left to right.
  std::vector<BlockGrid> BlocksOf(int64_t row) const;

  QuantizedType type;
  Tensor scales;

  // Empty unless the type has them.
  Tensor zero_points;

  // Multiplies every scale.
  float tensor_scale = 1;
};

// The f32 matrix that packed codes stand for.
Tensor Dequantize(const Tensor& codes, const Grid& grid);

// Sets code `index` of packed codes, whose bits must still be zero.
inline void PutCode(uint8_t* codes, int64_t index, int bits, int code) {
  codes[index * bits / 8] |= code << (index * bits % 8);
}

}  // namespace npukit

#endif  // NPUKIT_SDK_QUANT_GRID_H_
