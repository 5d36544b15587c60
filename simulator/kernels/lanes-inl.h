// Loads and sums of vectors of floats. Highway includes this file once for each target.
#if defined(NPUKIT_SIMULATOR_KERNELS_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NPUKIT_SIMULATOR_KERNELS_LANES_INL_H_
#undef NPUKIT_SIMULATOR_KERNELS_LANES_INL_H_
#else
#define NPUKIT_SIMULATOR_KERNELS_LANES_INL_H_
#endif

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "hwy/highway.h"
#include "sdk/tensor/dtype.h"

HWY_BEFORE_NAMESPACE();
namespace npukit::sim::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
inline constexpr Floats kFloats;
inline constexpr int64_t kLanes = hn::MaxLanes(kFloats);

// Where the host cannot convert f16, Highway's stand-in loses infinities and NaNs.
template <typename T>
inline constexpr bool kConvertsInLanes =
    !std::is_same_v<T, hwy::float16_t> || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) ||
    (HWY_ARCH_ARM_A64 && (HWY_TARGET & HWY_ALL_NEON) != 0);

HWY_INLINE Vector Splat(float value) { return hn::Set(kFloats, value); }

template <typename T, typename Tag = Floats>
HWY_INLINE hn::Vec<Tag> LoadFloats(const T* source, Tag tag = {}) {
  if constexpr (std::is_same_v<T, float>) {
    return hn::LoadU(tag, source);
  } else if constexpr (kConvertsInLanes<T>) {
    return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<T, Tag>(), source));
  } else {
    float wide[hn::MaxLanes(Tag())];
    ConvertElements(DType::kF16, source, DType::kF32, wide, hn::MaxLanes(Tag()));
    return hn::LoadU(tag, wide);
  }
}

// Where f16 converts in lanes, so does E4M3: its fields are those of an f16 this many times
// smaller.
inline constexpr float kE4m3Factor = 256;

// Two vectors of such smaller values.
HWY_INLINE hn::Vec2<Floats> LoadE4m3(const std::byte* source) {
  const hn::Repartition<int16_t, Floats> shorts;
  const hn::Repartition<hwy::float16_t, Floats> halves;
  const auto codes =
      hn::LoadU(hn::Rebind<int8_t, decltype(shorts)>(), reinterpret_cast<const int8_t*>(source));
  const auto fields =
      hn::AndNot(hn::Set(shorts, 0x4000), hn::ShiftLeft<7>(hn::PromoteTo(shorts, codes)));
  // Only a NaN carries into the exponent's top bit.
  const auto both = hn::BitCast(
      halves, hn::OrAnd(fields, hn::Add(fields, hn::Set(shorts, 0x80)), hn::Set(shorts, 0x4000)));
  return hn::Create2(kFloats, hn::PromoteLowerTo(kFloats, both), hn::PromoteUpperTo(kFloats, both));
}

// Writes `scale` times the value of each code that fills a pair of vectors, and gives their number.
HWY_INLINE int64_t WidenE4m3(const std::byte* source, float scale, float* target, int64_t count) {
  int64_t i = 0;
  for (; kConvertsInLanes<hwy::float16_t> && i + 2 * kLanes <= count; i += 2 * kLanes) {
    const hn::Vec2<Floats> both = LoadE4m3(source + i);
    const auto scaled = [&](Vector x) HWY_ATTR {
      return hn::Mul(hn::Mul(x, Splat(kE4m3Factor)), Splat(scale));
    };
    hn::StoreU(scaled(hn::Get2<0>(both)), kFloats, target + i);
    hn::StoreU(scaled(hn::Get2<1>(both)), kFloats, target + i + kLanes);
  }
  return i;
}

// Twice an E2M1 value is a whole number, and with this added it fits an unsigned byte.
inline constexpr int kE2m1ZeroPoint = 12;

// Turns each byte, which holds one code, into that number.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> E2m1AsIntegers(Tag bytes, hn::Vec<Tag> codes) {
  return hn::TableLookupBytes(
      hn::Dup128VecFromValues(hn::CappedTag<uint8_t, std::max<size_t>(hn::MaxLanes(Tag()), 16)>(),
                              12, 13, 14, 15, 16, 18, 20, 24, 12, 11, 10, 9, 8, 6, 4, 0),
      codes);
}

// The lanes from `count` on are zero.
template <typename T>
HWY_INLINE Vector LoadFirstFloats(const T* source, int64_t count) {
  T padded[kLanes] = {};
  std::memcpy(padded, source, count * sizeof(T));
  return LoadFloats(padded);
}

// The sum of the lanes of each of four vectors.
template <typename Tag>
HWY_INLINE hn::Vec128<float> SumEach(Tag tag, hn::Vec<Tag> a, hn::Vec<Tag> b, hn::Vec<Tag> c,
                                     hn::Vec<Tag> d) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return hn::PairwiseAdd128(tag, hn::PairwiseAdd128(tag, a, b), hn::PairwiseAdd128(tag, c, d));
  } else {
    const hn::Half<Tag> half;
    const auto fold = [&](hn::Vec<Tag> x) HWY_ATTR {
      return hn::Add(hn::LowerHalf(half, x), hn::UpperHalf(half, x));
    };
    return SumEach(half, fold(a), fold(b), fold(c), fold(d));
  }
}

// Calls `body` with a null pointer to the element type of `dtype`.
template <typename Body>
HWY_INLINE void WithElementType(DType dtype, Body body) {
  if (dtype == DType::kBF16) {
    body(static_cast<hwy::bfloat16_t*>(nullptr));
  } else if (dtype == DType::kF16) {
    body(static_cast<hwy::float16_t*>(nullptr));
  } else {
    body(static_cast<float*>(nullptr));
  }
}

}  // namespace npukit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
