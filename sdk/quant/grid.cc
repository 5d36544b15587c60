#include "sdk/quant/grid.h"

#include <span>

namespace npukit {

std::vector<BlockGrid> Grid::BlocksOf(int64_t row) const {
  const int64_t band = row / type.block_rows;
  std::vector<BlockGrid> blocks;
  blocks.reserve(scales.dim(1));
  for (const float scale : scales.Row(band).ToFloats()) {
    const int zero_point = type.has_zero_points
                               ? zero_points.values<uint8_t>()[band * scales.dim(1) + blocks.size()]
                               : type.element->implied_zero_point();
    blocks.push_back({type.element, scale * tensor_scale, zero_point});
  }
  return blocks;
}

Tensor Dequantize(const Tensor& codes, const Grid& grid) {
  const int bits = grid.type.element->bits;
  Tensor matrix = Tensor::Uninitialized({DType::kF32, {codes.dim(0), codes.dim(1) * 8 / bits}});
  const std::span<float> out = matrix.mutable_values<float>();
  const uint8_t* const packed = codes.values<uint8_t>().data();
  int64_t index = 0;
  for (int64_t row = 0; row < codes.dim(0); ++row) {
    for (const BlockGrid& block : grid.BlocksOf(row)) {
      for (int64_t i = 0; i < grid.type.block_columns; ++i, ++index)
        out[index] = block.ValueOf(CodeAt(packed, index, bits));
    }
  }
  return matrix;
}

}  // namespace npukit
