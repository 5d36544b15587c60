#include "sdk/quant/round_to_nearest.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace npukit {
namespace {

constexpr float kLargestE4M3 = 448;

// The largest magnitude in each block. A NaN must reach the scale, and from there the logits.
std::vector<float> BlockMagnitudes(const Tensor& matrix, const QuantizedType& type) {
  const TensorType scales = type.ScalesType(matrix.shape());
  std::vector<float> magnitudes(scales.elements());
  for (int64_t row = 0; row < matrix.dim(0); ++row) {
    const std::vector<float> values = matrix.Row(row).ToFloats();
    for (int64_t block = 0; block < scales.dim(1); ++block) {
      float& largest = magnitudes[row / type.block_rows * scales.dim(1) + block];
      for (const float value :
           std::span(values).subspan(block * type.block_columns, type.block_columns)) {
        if (std::abs(value) > largest || std::isnan(value)) largest = std::abs(value);
      }
    }
  }
  return magnitudes;
}

}  // namespace

Grid AbsmaxGrid(const Tensor& matrix, const QuantizedType& type) {
  Grid grid{.type = type};
  const float top = type.element->largest();
  std::vector<float> scales = BlockMagnitudes(matrix, type);
  if (HasTensorScale(type)) {
    float largest = 0;
    for (const float magnitude : scales) largest = std::max(largest, magnitude);
    if (largest > 0) grid.tensor_scale = largest / (top * kLargestE4M3);
  }
  for (float& scale : scales) {
    if (type.scale == DType::kF8E8M0 && std::isnormal(scale)) {
      scale = std::ldexp(1.f, std::ilogb(scale) - std::ilogb(top));
    } else {
      // An 8-bit scale would saturate, and so hide an infinite weight.
      scale = IsFloat8(type.scale) && std::isinf(scale) ? NAN : scale / top / grid.tensor_scale;
    }
  }
  const Shape shape = type.ScalesType(matrix.shape()).shape;
  grid.scales = Tensor::FromFloats(shape, scales).As(type.scale);
  if (type.has_zero_points) {
    grid.zero_points = Tensor::Uninitialized({DType::kU8, shape});
    std::ranges::fill(grid.zero_points.mutable_values<uint8_t>(),
                      type.element->implied_zero_point());
  }
  return grid;
}

Tensor RoundToCodes(const Tensor& matrix, const Grid& grid) {
  const QuantizedType& type = grid.type;
  Tensor codes = Tensor::Zeros(type.CodesType(matrix.shape()));
  for (int64_t row = 0; row < matrix.dim(0); ++row) {
    uint8_t* const out = codes.Row(row).mutable_values<uint8_t>().data();
    const std::vector<float> values = matrix.Row(row).ToFloats();
    int64_t column = 0;
    for (const BlockGrid& block : grid.BlocksOf(row)) {
      for (int64_t i = 0; i < type.block_columns; ++i, ++column)
        PutCode(out, column, type.element->bits, block.CodeOf(values[column]));
    }
  }
  return codes;
}

}  // namespace npukit
