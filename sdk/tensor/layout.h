// Rearranges host tensors of any element type. Arguments are the caller's to check.
#ifndef NPUKIT_SDK_TENSOR_LAYOUT_H_
#define NPUKIT_SDK_TENSOR_LAYOUT_H_

#include <cstdint>
#include <span>

#include "sdk/tensor/tensor.h"

namespace npukit {

Tensor Transpose(const Tensor& x, std::span<const int64_t> perm);
Tensor Slice(const Tensor& x, int64_t axis, int64_t start, int64_t size);
Tensor Concat(std::span<const Tensor> parts, int64_t axis);
Tensor Pad(const Tensor& x, int64_t axis, int64_t before, int64_t after);

// Joins equal tensors along a new first axis.
Tensor Stack(std::span<const Tensor> parts);

}  // namespace npukit

#endif  // NPUKIT_SDK_TENSOR_LAYOUT_H_
