#include "sdk/tensor/dtype.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <limits>
#include <span>
#include <type_traits>
#include <vector>

#include "sdk/tensor/minifloat.h"

namespace npukit {
namespace {

struct Traits {
  std::string_view name;
  int64_t size;

  // Of an 8-bit float.
  int exponent_bits = 0;
  int mantissa_bits = 0;
  Minifloat::Specials specials = Minifloat::Specials::kNanOnly;
};

// Indexed by DType, less one.
constexpr auto kTraits = std::to_array<Traits>({
    {"f32", 4},
    {"bf16", 2},
    {"f16", 2},
    {"i32", 4},
    {"u8", 1},
    {"f64", 8},
    {"i64", 8},
    {"i16", 2},
    {"i8", 1},
    {"bool", 1},
    {"f8_e4m3", 1, 4, 3},
    {"f8_e5m2", 1, 5, 2, Minifloat::Specials::kIeee},
    {"f8_e8m0", 1, 8, 0},
});

const Minifloat& MinifloatOf(DType dtype) {
  constexpr int kFirst = static_cast<int>(DType::kF8E4M3);
  static const auto* const formats = [] {
    auto* all = new std::vector<Minifloat>();
    for (const Traits& traits : std::span(kTraits).subspan(kFirst - 1))
      all->emplace_back(traits.exponent_bits, traits.mantissa_bits, traits.specials);
    return all;
  }();
  return (*formats)[static_cast<int>(dtype) - kFirst];
}

struct Float8 {
  uint8_t bits;
};
struct BF16 {
  uint16_t bits;
};
struct F16 {
  uint16_t bits;
};

template <typename Visitor>
void VisitType(DType dtype, Visitor visit) {
  switch (dtype) {
    case DType::kF32:
      return visit(float{});
    case DType::kBF16:
      return visit(BF16{});
    case DType::kF16:
      return visit(F16{});
    case DType::kI32:
      return visit(int32_t{});
    case DType::kU8:
    case DType::kBool:
      return visit(uint8_t{});
    case DType::kF64:
      return visit(double{});
    case DType::kI64:
      return visit(int64_t{});
    case DType::kI16:
      return visit(int16_t{});
    case DType::kI8:
      return visit(int8_t{});
    default:
      return visit(Float8{});
  }
}

template <typename T>
double Widen(T value, const Minifloat* format) {
  if constexpr (std::is_same_v<T, Float8>) {
    return format->values()[value.bits];
  } else if constexpr (std::is_same_v<T, BF16>) {
    return BF16ToFloat(value.bits);
  } else if constexpr (std::is_same_v<T, F16>) {
    return F16ToFloat(value.bits);
  } else {
    return static_cast<double>(value);
  }
}

template <typename T>
T Narrow(double value, const Minifloat* format) {
  if constexpr (std::is_same_v<T, Float8>) {
    return {format->Encode(value)};
  } else if constexpr (std::is_same_v<T, BF16>) {
    return {FloatToBF16(static_cast<float>(value))};
  } else if constexpr (std::is_same_v<T, F16>) {
    return {FloatToF16(static_cast<float>(value))};
  } else if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
    return value > static_cast<double>(Limits::min()) ? static_cast<T>(value) : Limits::min();
  } else {
    return static_cast<T>(value);
  }
}

}  // namespace

int64_t SizeOf(DType dtype) { return kTraits[static_cast<int>(dtype) - 1].size; }

std::string_view NameOf(DType dtype) { return kTraits[static_cast<int>(dtype) - 1].name; }

std::optional<DType> DTypeNamed(std::string_view name) {
  for (size_t i = 0; i < kTraits.size(); ++i) {
    if (kTraits[i].name == name) return static_cast<DType>(i + 1);
  }
  return std::nullopt;
}

std::optional<DType> DTypeNumbered(int number) {
  if (number < 1 || number > std::ssize(kTraits)) return std::nullopt;
  return static_cast<DType>(number);
}

float F16ToFloat(uint16_t bits) {
  const uint32_t sign = (uint32_t{bits} & 0x8000) << 16;
  const uint32_t shifted = (uint32_t{bits} & 0x7FFF) << 13;
  if ((bits & 0x7C00) == 0x7C00) return std::bit_cast<float>(sign | 0x7F800000 | shifted);
  // The exponent biases differ by 112. Multiplying also normalises a subnormal.
  return std::bit_cast<float>(sign | shifted) * 0x1p112F;
}

uint16_t FloatToF16(float value) {
  const uint32_t sign = (std::bit_cast<uint32_t>(value) >> 16) & 0x8000;
  const float magnitude = std::abs(value);
  if (std::isnan(value)) return sign | 0x7E00;
  if (magnitude >= 65520.0F) return sign | 0x7C00;
  if (magnitude < 0x1p-14F) {
    // Floats just above one half are 2^-24 apart, as subnormal halves are, so the addition rounds.
    return sign | (std::bit_cast<uint32_t>(magnitude + 0.5F) - std::bit_cast<uint32_t>(0.5F));
  }
  const uint32_t bits = std::bit_cast<uint32_t>(magnitude) - (112U << 23);
  return sign | ((bits + 0xFFF + ((bits >> 13) & 1)) >> 13);
}

void ConvertElements(DType from, const void* source, DType to, void* target, int64_t count) {
  const auto* in = static_cast<const std::byte*>(source);
  auto* out = static_cast<std::byte*>(target);
  if (from == to) {
    std::copy_n(in, count * SizeOf(from), out);
    return;
  }
  const Minifloat* const from_format = IsFloat8(from) ? &MinifloatOf(from) : nullptr;
  const Minifloat* const to_format = IsFloat8(to) ? &MinifloatOf(to) : nullptr;
  std::array<double, 512> block;
  for (int64_t done = 0; done < count; done += std::ssize(block)) {
    const std::span values(block.data(), std::min(count - done, std::ssize(block)));
    VisitType(from, [values, from_format, in = in + done * SizeOf(from)](auto element) {
      for (size_t i = 0; i < values.size(); ++i) {
        std::memcpy(&element, in + i * sizeof(element), sizeof(element));
        values[i] = Widen(element, from_format);
      }
    });
    VisitType(to, [values, to_format, out = out + done * SizeOf(to)](auto element) {
      for (size_t i = 0; i < values.size(); ++i) {
        element = Narrow<decltype(element)>(values[i], to_format);
        std::memcpy(out + i * sizeof(element), &element, sizeof(element));
      }
    });
  }
}

}  // namespace npukit
