// Rounds vectors to fewer fraction bits. Highway includes this file once for each target.
#if defined(NPUKIT_SIMULATOR_KERNELS_ROUNDING_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NPUKIT_SIMULATOR_KERNELS_ROUNDING_INL_H_
#undef NPUKIT_SIMULATOR_KERNELS_ROUNDING_INL_H_
#else
#define NPUKIT_SIMULATOR_KERNELS_ROUNDING_INL_H_
#endif

#include <cstdint>

#include "hwy/highway.h"
#include "sdk/device/numerics.h"
#include "simulator/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace npukit::sim::HWY_NAMESPACE {

// Clears the low bits of floats, taken as unsigned words. A carry out of the fraction raises the
// exponent, so subnormals and overflow to infinity need no case of their own. A NaN does.
template <typename Word>
class BitRounder {
 public:
  using Words = hn::ScalableTag<Word>;

  BitRounder(int dropped_bits, Rounding rounding) {
    const bool carries = rounding == Rounding::kNearest && dropped_bits > 0;
    const Word unit = Word{1} << dropped_bits;
    kept_ = hn::Set(Words(), static_cast<Word>(~(unit - 1)));
    below_half_ = hn::Set(Words(), static_cast<Word>(carries ? unit / 2 - 1 : 0));
    odd_ = hn::Set(Words(), static_cast<Word>(carries ? unit : 0));
  }

  HWY_INLINE hn::Vec<Words> OfWords(hn::Vec<Words> x) const {
    // Only an odd number gets the last 1 that carries a tie.
    const auto tie = hn::Min(hn::And(x, odd_), hn::Set(Words(), 1));
    return hn::And(hn::Add(hn::Add(x, below_half_), tie), kept_);
  }

  HWY_INLINE Vector OfFloats(Vector x) const {
    const Vector rounded = hn::BitCast(kFloats, OfWords(hn::BitCast(Words(), x)));
    return hn::IfThenElse(hn::IsNaN(x), x, rounded);
  }

 private:
  hn::Vec<Words> kept_;
  hn::Vec<Words> below_half_;
  hn::Vec<Words> odd_;
};

using FloatRounder = BitRounder<uint32_t>;

HWY_INLINE Vector RoundToInteger(Vector x, Rounding rounding) {
  return rounding == Rounding::kNearest ? hn::Round(x) : hn::Trunc(x);
}

}  // namespace npukit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
