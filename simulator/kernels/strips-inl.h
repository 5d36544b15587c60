// Multiplies a panel of b by strips of a few rows of a. Highway includes this file once for each
// target.
#if defined(NPUKIT_SIMULATOR_KERNELS_STRIPS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NPUKIT_SIMULATOR_KERNELS_STRIPS_INL_H_
#undef NPUKIT_SIMULATOR_KERNELS_STRIPS_INL_H_
#else
#define NPUKIT_SIMULATOR_KERNELS_STRIPS_INL_H_
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "hwy/highway.h"
#include "simulator/kernels/lanes-inl.h"
#include "simulator/kernels/operands-inl.h"
#include "simulator/kernels/panels-inl.h"
#include "simulator/kernels/prefetch.h"
#include "simulator/kernels/product.h"

HWY_BEFORE_NAMESPACE();
namespace npukit::sim::HWY_NAMESPACE {

// A block of a stays in the L2 cache.
inline constexpr int64_t kBlockRows = 192;
inline constexpr int64_t kBlockPitch = kPanelDepth + 16;

// As many as give the sums three quarters of the registers.
inline constexpr int kStripRows = 6;

// Widening a strip into the L1 cache costs a third of widening it into a block, but is done again
// for each panel. That pays where panels are wide.
inline constexpr bool kWidensStrips = kPanelColumns >= 64;

// Many fetches at once stall the multipliers, so a strip spreads them. In each run of its depth it
// fetches spans as long as a panel's row of 16-bit weights.
inline constexpr int64_t kSpanLines = kPanelDepth * 2 / kCacheLine;
inline constexpr int64_t kStepsPerLine = 4;
inline constexpr int64_t kRunDepth = kSpanLines * kStepsPerLine;

// What a word of a and of a panel holds.
enum class Word : uint8_t { kFloat, kTwoBF16 };

struct Strip {
  MatrixView a;
  const float* panel;
  int64_t depth;
  MatrixView c;
  int64_t columns;
  bool accumulate;
};

// What is widened next of a, and the next panel of b.
struct Upcoming {
  Lookahead a;
  Lookahead b;
};

template <Word kWord>
HWY_INLINE Vector AddProducts(Vector a, Vector b, Vector sum) {
  if constexpr (kWord == Word::kFloat) {
    return hn::MulAdd(a, b, sum);
  } else {
    // Where the host has the instruction, it leaves the second sum alone.
    const hn::Repartition<hwy::bfloat16_t, Floats> halves;
    Vector unused = Splat(0);
    return hn::ReorderWidenMulAccumulate(kFloats, hn::BitCast(halves, a), hn::BitCast(halves, b),
                                         sum, unused);
  }
}

// Writes the first `count` lanes, or all.
HWY_INLINE void StoreSums(Vector sums, bool accumulate, float* target, int64_t count) {
  if (count >= kLanes) {
    hn::StoreU(accumulate ? hn::Add(LoadFloats(target), sums) : sums, kFloats, target);
  } else if (count > 0) {
    hn::StoreN(accumulate ? hn::Add(hn::LoadN(kFloats, target, count), sums) : sums, kFloats,
               target, count);
  }
}

// The sums stay in registers only if every loop over them is unrolled.
template <Word kWord, int kRows, int kVectors>
HWY_NOINLINE void MultiplyStrip(const Strip& strip, Upcoming& upcoming) {
  Vector sums[kRows * kVectors];
  HWY_UNROLL(24)
  for (int i = 0; i < kRows * kVectors; ++i) sums[i] = Splat(0);
  constexpr bool kReadsBlock = kWord == Word::kFloat && !kWidensStrips;
  const int64_t pitch = kReadsBlock ? kBlockPitch * sizeof(float) : strip.a.pitch;
  const float* panel = strip.panel;
  const std::byte* a = strip.a.data;
  const auto step = [&]() HWY_ATTR __attribute__((always_inline)) {
    HWY_UNROLL(24)
    for (int i = 0; i < kRows * kVectors; ++i) {
      float word;
      std::memcpy(&word, a + i / kVectors * pitch, sizeof(word));
      const Vector b = hn::Load(kFloats, panel + i % kVectors * kLanes);
      sums[i] = AddProducts<kWord>(Splat(word), b, sums[i]);
    }
    a += sizeof(float);
    panel += kPanelColumns;
  };
  int64_t left = strip.depth;
  for (; left >= kRunDepth; left -= kRunDepth) {
    constexpr int64_t kSpan = kSpanLines * kCacheLine;
    const std::byte* const of_a = upcoming.a.Take(kSpan, panel);
    const std::byte* const of_b[] = {upcoming.b.Take(kSpan, panel), upcoming.b.Take(kSpan, panel)};
    HWY_UNROLL(1)
    for (int64_t offset = 0; offset < kSpan; offset += kCacheLine) {
      PrefetchLine<kWidensStrips ? Cache::kL1 : Cache::kL2>(of_a + offset);
      for (const std::byte* span : of_b) PrefetchLine(span + offset);
      HWY_UNROLL(4)
      for (int k = 0; k < kStepsPerLine; ++k) step();
    }
  }
  for (; left > 0; --left) step();
  // A copy, which no store can change.
  const Strip out = strip;
  HWY_UNROLL(24)
  for (int i = 0; i < kRows * kVectors; ++i) {
    const int64_t column = i % kVectors * kLanes;
    StoreSums(sums[i], out.accumulate, out.c.Floats(i / kVectors) + column, out.columns - column);
  }
}

inline MatrixView Widened(const MatrixView& a, int64_t rows, int64_t depth, float* block) {
  WidenBlock(a, rows, depth, block, kBlockPitch);
  return {reinterpret_cast<std::byte*>(block), DType::kF32, kBlockPitch * sizeof(float)};
}

// `block` has room for a strip that is widened here.
template <Word kWord, int kVectors>
void MultiplyPanel(const Strip& whole, int64_t rows, float* block, Upcoming& upcoming) {
  Strip strip = whole;
  const Lookahead next_block = upcoming.a;
  const int64_t row_bytes = whole.depth * SizeOf(whole.a.dtype);
  for (int64_t row = 0; row < rows;) {
    // Two strips of four keep the multipliers busier than one of six and one of two.
    const int64_t left = rows - row;
    const int64_t height = left >= kStripRows && left != kStripRows + 2 ? kStripRows
                           : left >= 4 ? 4
                                       : std::min<int64_t>(left, 2);
    strip.a = {whole.a.Row(row), whole.a.dtype, whole.a.pitch};
    strip.c.data = whole.c.Row(row);
    if constexpr (kWord == Word::kFloat && kWidensStrips) {
      if (strip.a.dtype != DType::kF32) strip.a = Widened(strip.a, height, whole.depth, block);
      const Lookahead next_strip{whole.a.Row(row + height), whole.a.pitch, row_bytes, kStripRows};
      upcoming.a = height < left ? next_strip : next_block;
    }
    if (height == kStripRows) MultiplyStrip<kWord, kStripRows, kVectors>(strip, upcoming);
    if (height == 4) MultiplyStrip<kWord, 4, kVectors>(strip, upcoming);
    if (height == 2) MultiplyStrip<kWord, 2, kVectors>(strip, upcoming);
    if (height == 1) MultiplyStrip<kWord, 1, kVectors>(strip, upcoming);
    row += height;
  }
}

}  // namespace npukit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
