// Chooses the scale and the zero point of each block by the least squared error. With 16 codes it
// pays to clip a block's largest weight a little, if that makes the steps finer for all the rest.
#ifndef NPUKIT_SDK_QUANT_SCALE_SEARCH_H_
#define NPUKIT_SDK_QUANT_SCALE_SEARCH_H_

#include <span>

#include "sdk/quant/grid.h"
#include "sdk/quant/quantized_type.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// No block has a greater error than on AbsmaxGrid, which is also the result for 8-bit codes and
// for blocks of several rows. `importance` weighs the squared error of each column, and may be
// empty if all count alike.
Grid SearchGrid(const Tensor& matrix, const QuantizedType& type,
                std::span<const float> importance = {});

}  // namespace npukit

#endif  // NPUKIT_SDK_QUANT_SCALE_SEARCH_H_
