// How a device declares that its arithmetic departs from docs/ops.md. docs/declarations.md defines
// each key. Bits are always fraction bits: those after the leading one.
#ifndef NPUKIT_SDK_DEVICE_NUMERICS_H_
#define NPUKIT_SDK_DEVICE_NUMERICS_H_

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "sdk/tensor/dtype.h"

namespace npukit {

enum class Rounding : uint8_t { kNearest, kTowardZero };

// To `bits` fraction bits, with no limit on the exponent. Ties go to even.
double RoundToBits(double value, int bits, Rounding rounding);

// 23, 7 or 10.
int FractionBits(DType dtype);

struct FunctionAccuracy {
  // In the measure that docs/declarations.md gives for the function. 0 is the specification's.
  double error = 0;

  // For an argument outside, `unary` and the activations are unspecified.
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();

  bool operator==(const FunctionAccuracy& other) const = default;
};

// The defaults are the specification's.
struct Numerics {
  // From words such as "operand_bits=7 exp_error=0.001". Refuses an unknown key, and a value
  // coarser than Coarsest() has.
  static absl::StatusOr<Numerics> Parse(std::string_view text);

  // The most that a device may declare, as text.
  static std::string Coarsest();

  // "exp", "gelu" and so on.
  static std::span<const std::string_view> FunctionNames();

  // Parse reads it back. Empty for the defaults.
  std::string ToText() const;

  // "exact" for the defaults, "reduced" if nothing is coarser than rounding to nearest in
  // `precision`, and otherwise "coarse".
  std::string_view Grade(DType precision) const;

  int StorageBits(DType dtype) const;

  // Whether values of this type are held, and rounded, as the specification has it.
  bool StoresExactly(DType dtype) const;

  // `value` as the device holds it in `dtype`, which is f32, bf16 or f16.
  float Stored(double value, DType dtype) const;

  FunctionAccuracy Function(std::string_view name) const;

  bool operator==(const Numerics& other) const = default;

  // Of every value.
  int f32_bits = 23;
  int f16_bits = 10;
  bool flushes_subnormals = false;

  // Of values and of the operands of products.
  Rounding rounding = Rounding::kNearest;

  // Of products: linear, quantized_linear, matmul, conv, and the two in attention.
  int operand_bits = 23;
  int block_size = 1;  // This many operands along the summed axis share the largest one's exponent.
  int accumulator_bits = 23;
  int accumulate_every = 1;  // This many products are summed in fp32 before they are accumulated.
  Rounding accumulator_rounding = Rounding::kTowardZero;
  bool products_have_nan = true;

  std::map<std::string, FunctionAccuracy, std::less<>> functions;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_DEVICE_NUMERICS_H_
