// A quantized matrix, or a stack of them for experts, as the lazy weights that store it.
#ifndef NPUKIT_SDK_COMPILER_QUANTIZED_WEIGHT_H_
#define NPUKIT_SDK_COMPILER_QUANTIZED_WEIGHT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/compiler/module.h"
#include "sdk/compiler/options.h"
#include "sdk/quant/quantized_type.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

class ErrorFeedback;

// The shapes are those of one matrix [N,K]. In a stack, each has a leading axis of experts.
struct QuantizedWeight {
  QuantizedType type;
  Weight codes;
  Weight scales;
  std::optional<Weight> zero_points;

  // f32[1], which multiplies every scale.
  std::optional<Weight> tensor_scale;

  // i32[K]: the input that each column of the codes multiplies. Absent if they are in order.
  std::optional<Weight> column_order;
};

// Rounds floats [N,K] or [E,N,K] to the nearest codes, when the weights are loaded.
QuantizedWeight Quantize(const Weight& floats, const QuantizedType& type,
                         QuantizationMethod method);

// As above, with calibration. It does the work at once, so that `feedback` can be freed.
absl::StatusOr<QuantizedWeight> Quantize(const Weight& floats, const QuantizedType& type,
                                         QuantizationMethod method, const ErrorFeedback& feedback);

// The f32 matrix that one quantized matrix stands for.
Weight Dequantize(const QuantizedWeight& matrix);

struct RowRange {
  int64_t first = 0;
  int64_t count = 0;
  int64_t step = 1;
};

// Some rows of each matrix. If they cut through blocks, the result has shorter blocks.
QuantizedWeight SelectRows(QuantizedWeight weight, const RowRange& rows);

// Joins matrices of one shape and type into a stack.
QuantizedWeight StackMatrices(std::span<const QuantizedWeight> matrices);

// Joins weights of one type along a new first axis.
Weight StackWeights(std::vector<Weight> parts);

// The entries of `x` at `indices` along `axis`.
Tensor Take(const Tensor& x, int64_t axis, std::span<const int64_t> indices);

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_QUANTIZED_WEIGHT_H_
