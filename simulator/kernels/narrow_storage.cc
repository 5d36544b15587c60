#include "simulator/kernels/narrow_storage.h"

#include <cmath>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/kernels/narrow_storage.cc"
#include "hwy/foreach_target.h"  // NOLINT(misc-header-include-cycle)
#include "hwy/highway.h"
#include "simulator/kernels/lanes-inl.h"
#include "simulator/kernels/rounding-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace npukit::sim::HWY_NAMESPACE {
namespace {

template <typename T, typename Function>
HWY_INLINE void MapLanes(const T* source, T* target, int64_t count, Function f) {
  const hn::ScalableTag<T> tag;
  constexpr int64_t kStep = hn::MaxLanes(tag);
  int64_t i = 0;
  for (; i + kStep <= count; i += kStep) hn::StoreU(f(hn::LoadU(tag, source + i)), tag, target + i);
  if (i < count) hn::StoreN(f(hn::LoadN(tag, source + i, count - i)), tag, target + i, count - i);
}

// Takes each element as a word, of which the low `fraction_bits` are its fraction.
template <typename Word>
void RoundWords(const Numerics& numerics, int fraction_bits, int kept_bits, const void* source,
                void* target, int64_t count) {
  const hn::ScalableTag<Word> words;
  const BitRounder<Word> rounder(fraction_bits - kept_bits, numerics.rounding);
  const auto sign = hn::Set(words, Word{1} << (8 * sizeof(Word) - 1));
  const auto least_normal = hn::Set(words, static_cast<Word>(1 << fraction_bits));
  const auto infinity = hn::Sub(sign, least_normal);
  const auto least_kept = numerics.flushes_subnormals ? least_normal : hn::Zero(words);
  MapLanes(static_cast<const Word*>(source), static_cast<Word*>(target), count,
           [&](auto x) HWY_ATTR {
             const auto size = hn::AndNot(sign, x);
             const auto rounded = hn::IfThenElse(hn::Gt(size, infinity), x, rounder.OfWords(x));
             return hn::IfThenElse(hn::Lt(size, least_kept), hn::And(x, sign), rounded);
           });
}

void RoundOperandRow(const Numerics& numerics, DType dtype, const std::byte* source,
                     std::byte* target, int64_t count) {
  const auto round = dtype == DType::kF32 ? RoundWords<uint32_t> : RoundWords<uint16_t>;
  round(numerics, FractionBits(dtype), numerics.StorageBits(dtype), source, target, count);
}

void RoundResultRow(const Numerics& numerics, DType dtype, float* values, int64_t count) {
  const int bits = numerics.StorageBits(dtype);
  // bf16 has the range of fp32, and f16 has its own at both ends.
  if (dtype != DType::kF16) return RoundWords<uint32_t>(numerics, 23, bits, values, values, count);
  constexpr float kLeastNormal = 0x1p-14f;
  const Rounding rounding = numerics.rounding;
  const FloatRounder rounder(23 - bits, rounding);
  const Vector steps = Splat(std::ldexp(1 / kLeastNormal, bits));
  const Vector step = Splat(numerics.flushes_subnormals ? 0 : std::ldexp(kLeastNormal, -bits));
  const Vector largest = Splat(std::ldexp(2 - std::ldexp(1.f, -bits), 15));
  const Vector overflow = rounding == Rounding::kNearest ? hn::Inf(kFloats) : largest;
  MapLanes(values, values, count, [&](Vector x) HWY_ATTR {
    const Vector size = hn::Abs(x);
    const Vector subnormal = hn::Mul(RoundToInteger(hn::Mul(size, steps), rounding), step);
    Vector y = rounder.OfFloats(size);
    y = hn::IfThenElse(hn::Lt(size, Splat(kLeastNormal)), subnormal, y);
    y = hn::IfThenElse(hn::And(hn::Gt(y, largest), hn::IsFinite(x)), overflow, y);
    return hn::CopySignToAbs(y, x);
  });
}

}  // namespace
}  // namespace npukit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace npukit::sim {

HWY_EXPORT(RoundOperandRow);
HWY_EXPORT(RoundResultRow);

void RoundOperands(const Numerics& numerics, DType dtype, const std::byte* source,
                   std::byte* target, int64_t count) {
  HWY_DYNAMIC_DISPATCH(RoundOperandRow)(numerics, dtype, source, target, count);
}

void RoundResults(const Numerics& numerics, DType dtype, float* values, int64_t count) {
  HWY_DYNAMIC_DISPATCH(RoundResultRow)(numerics, dtype, values, count);
}

}  // namespace npukit::sim
#endif
