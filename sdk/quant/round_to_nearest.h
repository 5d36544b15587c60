// The plainest way to quantize a matrix: scales from the largest magnitudes, and the nearest codes.
#ifndef NPUKIT_SDK_QUANT_ROUND_TO_NEAREST_H_
#define NPUKIT_SDK_QUANT_ROUND_TO_NEAREST_H_

#include "sdk/quant/grid.h"
#include "sdk/quant/quantized_type.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// Each scale maps its block's largest magnitude to the element format's largest value. A scale
// that must be a power of two follows the MX specification instead: it maps that magnitude into
// the format's highest binade. A tensor scale makes the largest scale the largest of its type, and
// zero points lie in the middle of the codes.
Grid AbsmaxGrid(const Tensor& matrix, const QuantizedType& type);

// The code nearest to each weight, packed.
Tensor RoundToCodes(const Tensor& matrix, const Grid& grid);

}  // namespace npukit

#endif  // NPUKIT_SDK_QUANT_ROUND_TO_NEAREST_H_
