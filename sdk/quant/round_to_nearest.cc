#include "sdk/quant/round_to_nearest.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace npukit {
namespace {

// Calls `visit(row, values, scales)` for each band of `block_rows` rows that starts at `row`. The
// scales are as their type stores them.
template <typename Visit>
void ForEachBand(const Tensor& matrix, const QuantizedType& type, Visit visit) {
  const int64_t columns = matrix.dim(1);
  const float top = type.element->largest();
  for (int64_t row = 0; row < matrix.dim(0); row += type.block_rows) {
    const std::vector<float> values =
        matrix.Rows(row, std::min(type.block_rows, matrix.dim(0) - row)).ToFloats();
    std::vector<float> scales(columns / type.block_columns);
    for (int64_t start = 0; start < std::ssize(values); start += type.block_columns) {
      float& largest = scales[start % columns / type.block_columns];
      for (const float value : std::span(values).subspan(start, type.block_columns)) {
        // A NaN must reach the scale, and from there the logits.
        if (std::abs(value) > largest || std::isnan(value)) largest = std::abs(value);
      }
    }
    for (float& scale : scales) {
      scale = type.scale == DType::kF8E8M0 && std::isnormal(scale)
                  ? std::ldexp(1.f, std::ilogb(scale) - std::ilogb(top))
                  : scale / top;
    }
    visit(row, values, Tensor::FromFloats({std::ssize(scales)}, scales).As(type.scale));
  }
}

}  // namespace

Tensor ChooseScales(const Tensor& matrix, const QuantizedType& type) {
  Tensor all = Tensor::Uninitialized(type.ScalesType(matrix.shape()));
  ForEachBand(matrix, type, [&](int64_t row, std::span<const float>, const Tensor& scales) {
    std::ranges::copy(scales.bytes(), all.Row(row / type.block_rows).mutable_bytes().begin());
  });
  return all;
}

Tensor RoundToCodes(const Tensor& matrix, const QuantizedType& type) {
  Tensor codes = Tensor::Zeros(type.CodesType(matrix.shape()));
  const std::span<uint8_t> out = codes.mutable_values<uint8_t>();
  const ElementFormat& element = *type.element;
  const float top = element.largest();
  const int zero = element.implied_zero_point();
  ForEachBand(matrix, type, [&](int64_t row, std::span<const float> values, const Tensor& stored) {
    const std::vector<float> scales = stored.ToFloats();
    int64_t bit = row * matrix.dim(1) * element.bits;
    for (int64_t block = 0; block * type.block_columns < std::ssize(values); ++block) {
      const float scale = scales[block % scales.size()];
      for (const float value : values.subspan(block * type.block_columns, type.block_columns)) {
        const float steps = std::isnormal(scale) ? std::clamp(value / scale, -top, top) : 0;
        const int code = element.floating ? element.floating->Encode(steps)
                                          : zero + static_cast<int>(std::rint(steps));
        out[bit / 8] |= code << (bit % 8);
        bit += element.bits;
      }
    }
  });
  return codes;
}

}  // namespace npukit
