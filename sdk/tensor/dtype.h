// Element types and their conversions. Public API.
#ifndef NPUKIT_SDK_TENSOR_DTYPE_H_
#define NPUKIT_SDK_TENSOR_DTYPE_H_

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

namespace npukit {

// The numbers are those of the device ABI and of stored packages. Graphs use the first five and the
// 8-bit floats, which come last. The rest occur in users' files.
enum class DType : uint8_t {
  kF32 = 1,
  kBF16 = 2,
  kF16 = 3,
  kI32 = 4,
  kU8 = 5,
  kF64 = 6,
  kI64 = 7,
  kI16 = 8,
  kI8 = 9,
  kBool = 10,
  kF8E4M3 = 11,
  kF8E5M2 = 12,
  kF8E8M0 = 13,  // A power of two, which serves as a scale.
};

int64_t SizeOf(DType dtype);

constexpr bool IsFloat8(DType dtype) { return dtype >= DType::kF8E4M3; }

constexpr bool IsFloat(DType dtype) {
  return dtype == DType::kF32 || dtype == DType::kBF16 || dtype == DType::kF16 ||
         dtype == DType::kF64 || IsFloat8(dtype);
}

// "f32", "bf16" and so on: safetensors' names in lower case.
std::string_view NameOf(DType dtype);
std::optional<DType> DTypeNamed(std::string_view name);
std::optional<DType> DTypeNumbered(int number);

inline float BF16ToFloat(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

// Rounds to nearest, ties to even, as every conversion here does.
inline uint16_t FloatToBF16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  if ((bits & 0x7FFFFFFF) > 0x7F800000) return (bits >> 16) | 0x40;
  return (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
}

float F16ToFloat(uint16_t bits);
uint16_t FloatToF16(float value);

// Converts `count` elements. Integers and 8-bit floats saturate. The pointers need no alignment.
void ConvertElements(DType from, const void* source, DType to, void* target, int64_t count);

}  // namespace npukit

#endif  // NPUKIT_SDK_TENSOR_DTYPE_H_
