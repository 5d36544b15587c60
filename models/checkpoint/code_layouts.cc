#include "models/checkpoint/code_layouts.h"

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

namespace npukit {

Tensor Reinterpret(const Tensor& x, TensorType type) {
  return Tensor::View(std::move(type), x.bytes().data(), std::make_shared<Tensor>(x));
}

Tensor OffsetSigned(const Tensor& values, int bits) {
  Tensor codes = Tensor::Uninitialized({DType::kU8, values.shape()});
  std::ranges::transform(
      values.values<uint8_t>(), codes.mutable_values<uint8_t>().begin(),
      [bits](uint8_t value) { return (value + (1 << (bits - 1))) & ((1 << bits) - 1); });
  return codes;
}

Tensor UnpackFields(const Tensor& words, int bits, int64_t count, FieldOrder order, int offset) {
  const int fields = 32 / bits;
  Tensor codes = Tensor::Uninitialized({DType::kU8, {words.dim(0), count}});
  uint8_t* out = codes.mutable_values<uint8_t>().data();
  for (int64_t row = 0; row < words.dim(0); ++row) {
    const uint32_t* word = words.values<uint32_t>().data() + row * words.dim(1);
    for (int64_t left = count; left > 0; left -= fields, ++word) {
      for (int i = 0; i < std::min<int64_t>(fields, left); ++i) {
        const int place = order == FieldOrder::kAwq ? i / 2 + i % 2 * fields / 2 : i;
        *out++ = ((*word >> (place * bits)) + offset) & ((1U << bits) - 1);
      }
    }
  }
  return codes;
}

Tensor PackCodes(const Tensor& codes, int bits) {
  if (bits == 8) return codes;
  Tensor packed = Tensor::Uninitialized({DType::kU8, {codes.dim(0), codes.dim(1) / 2}});
  const uint8_t* pair = codes.values<uint8_t>().data();
  for (uint8_t& byte : packed.mutable_values<uint8_t>()) {
    byte = pair[0] | pair[1] << 4;
    pair += 2;
  }
  return packed;
}

}  // namespace npukit
