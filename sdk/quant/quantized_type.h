// The type of a quantized matrix. Each weight is stored as a code of a few bits, and each block of
// weights shares one scale and perhaps one zero point:
//
//   weight = (value(code) - zero_point) * scale
//
// A checkpoint's number format is a reader into this type, and `quantized_linear` multiplies by it.
#ifndef NPUKIT_SDK_QUANT_QUANTIZED_TYPE_H_
#define NPUKIT_SDK_QUANT_QUANTIZED_TYPE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "sdk/tensor/minifloat.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// What the bits of a code stand for.
struct ElementFormat {
  // As the attributes `element` and `bits` of `quantized_linear` spell it.
  std::string_view name;
  int bits = 0;

  // Absent for an unsigned integer.
  std::optional<Minifloat> floating;

  // The zero point of a type that stores none.
  int implied_zero_point() const { return floating ? 0 : 1 << (bits - 1); }

  // The largest magnitude that it holds on both sides of that zero point.
  float largest() const { return floating ? floating->largest() : implied_zero_point() - 1; }
};

inline constexpr std::string_view kIntegerElement = "uint";

std::span<const ElementFormat> ElementFormats();

// Null if there is none.
const ElementFormat* FindElementFormat(std::string_view name, int64_t bits);

struct QuantizedType {
  const ElementFormat* element = nullptr;

  // A block holds this many weights along a row, which is a whole number of bytes of codes, in each
  // of this many rows. The last rows of a matrix may make a shorter block.
  int64_t block_columns = 1;
  int64_t block_rows = 1;

  DType scale = DType::kF32;
  bool has_zero_points = false;

  // The tensors that store a matrix of shape [N,K]. Codes fill each byte from its low bits up. Zero
  // points are u8, in the shape of the scales.
  TensorType CodesType(const Shape& matrix) const;
  TensorType ScalesType(const Shape& matrix) const;

  bool operator==(const QuantizedType& other) const = default;
};

// Code `index` of packed codes.
inline int CodeAt(const uint8_t* codes, int64_t index, int bits) {
  return codes[index * bits / 8] >> (index * bits % 8) & ((1 << bits) - 1);
}

}  // namespace npukit

#endif  // NPUKIT_SDK_QUANT_QUANTIZED_TYPE_H_
