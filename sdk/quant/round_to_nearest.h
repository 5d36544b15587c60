// Quantizes a matrix without calibration, to a type that has no zero points. The scales and the
// codes are separate results because each is a weight of its own, produced when it is needed.
#ifndef NPUKIT_SDK_QUANT_ROUND_TO_NEAREST_H_
#define NPUKIT_SDK_QUANT_ROUND_TO_NEAREST_H_

#include "sdk/quant/quantized_type.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// Each scale maps its block's largest magnitude to the element format's largest value. A scale
// that must be a power of two follows the MX specification instead: it maps that magnitude into
// the format's highest binade.
Tensor ChooseScales(const Tensor& matrix, const QuantizedType& type);

// The code nearest to each weight, under the scales that ChooseScales gives.
Tensor RoundToCodes(const Tensor& matrix, const QuantizedType& type);

}  // namespace npukit

#endif  // NPUKIT_SDK_QUANT_ROUND_TO_NEAREST_H_
