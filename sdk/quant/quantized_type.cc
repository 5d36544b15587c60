#include "sdk/quant/quantized_type.h"

#include <vector>

namespace npukit {

std::span<const ElementFormat> ElementFormats() {
  using enum Minifloat::Specials;
  static const auto* const formats = new std::vector<ElementFormat>{
      {kIntegerElement, 4},
      {kIntegerElement, 8},
      {"e2m1", 4, Minifloat(2, 1, kNone)},
      {"e4m3", 8, Minifloat(4, 3, kNanOnly)},
      {"e5m2", 8, Minifloat(5, 2, kIeee)},
  };
  return *formats;
}

const ElementFormat* FindElementFormat(std::string_view name, int64_t bits) {
  for (const ElementFormat& format : ElementFormats()) {
    if (format.name == name && format.bits == bits) return &format;
  }
  return nullptr;
}

TensorType QuantizedType::CodesType(const Shape& matrix) const {
  return {DType::kU8, {matrix[0], matrix[1] * element->bits / 8}};
}

TensorType QuantizedType::ScalesType(const Shape& matrix) const {
  return {scale, {(matrix[0] + block_rows - 1) / block_rows, matrix[1] / block_columns}};
}

}  // namespace npukit
