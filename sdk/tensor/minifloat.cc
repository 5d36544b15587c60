#include "sdk/tensor/minifloat.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace npukit {

Minifloat::Minifloat(int exponent_bits, int mantissa_bits, Specials specials)
    : sign_bit_(mantissa_bits == 0 ? 0 : 1 << (exponent_bits + mantissa_bits)) {
  const int count = 1 << (exponent_bits + mantissa_bits);
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const int one = 1 << mantissa_bits;
  for (int code = 0; code < count; ++code) {
    const int exponent = code / one;
    const int mantissa = code % one;
    const bool subnormal = exponent == 0 && mantissa_bits > 0;
    float value = subnormal ? std::ldexp(mantissa, 1 - bias - mantissa_bits)
                            : std::ldexp(one + mantissa, exponent - bias - mantissa_bits);
    const int reserved = specials == Specials::kIeee ? one : specials == Specials::kNanOnly ? 1 : 0;
    if (code >= count - reserved) {
      const bool infinite = specials == Specials::kIeee && mantissa == 0;
      value = infinite ? std::numeric_limits<float>::infinity()
                       : std::numeric_limits<float>::quiet_NaN();
      nan_code_ = code;
    } else {
      largest_code_ = code;
    }
    values_[code | sign_bit_] = -value;
    values_[code] = value;
  }
}

uint8_t Minifloat::Encode(double value) const {
  if (std::isnan(value)) return nan_code_;
  const double magnitude = std::abs(value);
  // Codes without their sign are in the order of their values. The search has no branch to miss.
  int code = 0;
  for (int step = std::bit_floor<unsigned>(largest_code_); step > 0; step /= 2) {
    const int next = std::min(code + step, largest_code_);
    code += (next - code) * static_cast<int>(values_[next] <= magnitude);
  }
  if (code < largest_code_) {
    const double middle = (double{values_[code]} + values_[code + 1]) / 2;
    code += static_cast<int>(code % 2 == 1 ? magnitude >= middle : magnitude > middle);
  }
  return std::signbit(value) ? code | sign_bit_ : code;
}

}  // namespace npukit
