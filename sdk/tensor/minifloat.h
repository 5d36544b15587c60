// Float formats of at most 8 bits, as the Open Compute Project's OFP8 and MX specifications define
// them. A format is described by its fields, so a new one needs no code.
#ifndef NPUKIT_SDK_TENSOR_MINIFLOAT_H_
#define NPUKIT_SDK_TENSOR_MINIFLOAT_H_

#include <array>
#include <cstdint>

namespace npukit {

class Minifloat {
 public:
  // Which codes do not stand for a finite number.
  enum class Specials : uint8_t {
    kNone,
    kNanOnly,  // The code whose exponent and mantissa are all ones is NaN.
    kIeee,     // The highest exponent holds the infinities and the NaNs.
  };

  // A format without a mantissa holds only powers of two: it has no sign and no zero.
  Minifloat(int exponent_bits, int mantissa_bits, Specials specials);

  // The value of each code.
  const std::array<float, 256>& values() const { return values_; }
  float largest() const { return values_[largest_code_]; }

  // Rounds to nearest, ties to even. Whatever lies past the largest finite value, an infinity too,
  // becomes that value. A format without NaN takes a NaN as zero.
  uint8_t Encode(double value) const;

 private:
  std::array<float, 256> values_ = {};
  int sign_bit_;
  int largest_code_ = 0;
  int nan_code_ = 0;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_TENSOR_MINIFLOAT_H_
