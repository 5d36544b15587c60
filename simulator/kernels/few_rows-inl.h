// Products of so few rows that packing b would not pay. Highway includes this file once for each
// target.
#if defined(NPUKIT_SIMULATOR_KERNELS_FEW_ROWS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NPUKIT_SIMULATOR_KERNELS_FEW_ROWS_INL_H_
#undef NPUKIT_SIMULATOR_KERNELS_FEW_ROWS_INL_H_
#else
#define NPUKIT_SIMULATOR_KERNELS_FEW_ROWS_INL_H_
#endif

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "hwy/highway.h"
#include "simulator/kernels/column_streams.h"
#include "simulator/kernels/gemm.h"
#include "simulator/kernels/lanes-inl.h"
#include "simulator/kernels/operands-inl.h"
#include "simulator/kernels/prefetch.h"
#include "simulator/kernels/rows.h"
#include "simulator/kernels/workspace.h"

HWY_BEFORE_NAMESPACE();
namespace npukit::sim::HWY_NAMESPACE {

// ---- With b transposed: dot products ----

inline constexpr int kStreams = ColumnStreams::kCount;
inline constexpr int64_t kDotStep = 2 * kLanes;

// The next kDotStep weights. Those of bf16 come apart with a shift and a mask, as the even ones
// and the odd ones.
template <typename T>
HWY_INLINE hn::Vec2<Floats> LoadWeights(const T* source) {
  if constexpr (std::is_same_v<T, hwy::bfloat16_t>) {
    const hn::RebindToUnsigned<Floats> words;
    const auto both = hn::BitCast(words, hn::LoadU(hn::Repartition<T, Floats>(), source));
    return hn::Create2(kFloats, hn::BitCast(kFloats, hn::ShiftLeft<16>(both)),
                       hn::BitCast(kFloats, hn::And(both, hn::Set(words, 0xFFFF0000))));
  } else {
    return hn::Create2(kFloats, LoadFloats(source), LoadFloats(source + kLanes));
  }
}

// Multiplies kRows rows of `x` by one row of weights from each stream, into `sums`.
template <int kRows, typename T>
HWY_INLINE void Dots(const float* x, int64_t pitch, const T* const* weights, int64_t depth,
                     float (*sums)[kStreams]) {
  Vector totals[kRows][kStreams];
  for (int i = 0; i < kRows; ++i) std::fill_n(totals[i], kStreams, Splat(0));
  const auto step = [&](int64_t k, int j, const T* source) HWY_ATTR {
    const hn::Vec2<Floats> both = LoadWeights(source);
    for (int i = 0; i < kRows; ++i) {
      const float* const pair = x + i * pitch + k;
      totals[i][j] = hn::MulAdd(LoadFloats(pair + kLanes), hn::Get2<1>(both),
                                hn::MulAdd(LoadFloats(pair), hn::Get2<0>(both), totals[i][j]));
    }
  };
  int64_t k = 0;
  for (; k + kDotStep <= depth; k += kDotStep) {
    for (int j = 0; j < kStreams; ++j) {
      const T* const source = weights[j] + k;
      const auto* const ahead =
          reinterpret_cast<const std::byte*>(source) + ColumnStreams::kPrefetchBytes;
      for (size_t i = 0; i < kDotStep * sizeof(T); i += kCacheLine) __builtin_prefetch(ahead + i);
      step(k, j, source);
    }
  }
  if (k < depth) {
    for (int j = 0; j < kStreams; ++j) {
      T padded[kDotStep] = {};
      std::memcpy(padded, weights[j] + k, (depth - k) * sizeof(T));
      step(k, j, padded);
    }
  }
  for (int i = 0; i < kRows; ++i) {
    hn::StoreU(SumEach(kFloats, totals[i][0], totals[i][1], totals[i][2], totals[i][3]),
               hn::Full128<float>(), sums[i]);
  }
}

// Widens a, pads each row to whole steps, and orders it as LoadWeights orders the weights.
template <typename T>
void ArrangeForDots(const Gemm& gemm, float* x, int64_t pitch) {
  for (int64_t i = 1; i <= gemm.m; ++i) hn::Store(Splat(0), kFloats, x + i * pitch - kLanes);
  WidenBlock(gemm.a, gemm.m, gemm.k, x, pitch);
  if constexpr (std::is_same_v<T, hwy::bfloat16_t>) {
    for (float* run = x; run != x + gemm.m * pitch; run += kDotStep) {
      const Vector low = LoadFloats(run);
      const Vector high = LoadFloats(run + kLanes);
      hn::Store(hn::ConcatEven(kFloats, high, low), kFloats, run);
      hn::Store(hn::ConcatOdd(kFloats, high, low), kFloats, run + kLanes);
    }
  }
}

template <typename T>
HWY_NOINLINE void DotColumns(const Gemm& gemm, const ColumnStreams& streams) {
  streams.Prefetch(gemm.b);
  const int64_t pitch = hwy::RoundUpTo(gemm.k, kDotStep);
  float* const x = Workspace((gemm.m + kStreams) * pitch);
  float* const spare = x + gemm.m * pitch;
  ArrangeForDots<T>(gemm, x, pitch);
  for (int64_t step = 0; step < streams.steps(); ++step) {
    const T* weights[kStreams];
    for (int j = 0; j < kStreams; ++j) {
      weights[j] = reinterpret_cast<const T*>(gemm.b.Row(streams.Column(j, step)));
      if (gemm.bits == 0) continue;
      float* const dequantized = spare + j * pitch;
      Dequantize(gemm, streams.Column(j, step), 0, gemm.k, dequantized);
      weights[j] = reinterpret_cast<const T*>(dequantized);
    }
    for (int64_t row = 0; row < gemm.m;) {
      float sums[3][kStreams];
      const int rows = row + 3 <= gemm.m ? 3 : 1;
      if (rows == 3) Dots<3>(x + row * pitch, pitch, weights, gemm.k, sums);
      if (rows == 1) Dots<1>(x + row * pitch, pitch, weights, gemm.k, sums);
      for (int i = 0; i < rows; ++i) streams.Store(gemm, row++, step, sums[i]);
    }
  }
}

inline void MultiplyFewRows(const Gemm& gemm, int64_t begin, int64_t end) {
  WithElementType(gemm.bits != 0 ? DType::kF32 : gemm.b.dtype,
                  [&]<typename T>(T*) HWY_ATTR { DotColumns<T>(gemm, {begin, end}); });
}

// ---- Otherwise: sums of the rows of b ----

inline constexpr int kSumVectors = kColumnStep / kLanes;

// Row `row` of c, in the kSumVectors vectors from `column`.
template <typename T>
HWY_NOINLINE void SumRows(const Gemm& gemm, const float* x, int64_t row, int64_t column) {
  // Alternate rows go to different sums, which hides the latency of the additions.
  Vector even[kSumVectors];
  Vector odd[kSumVectors];
  for (int j = 0; j < kSumVectors; ++j) even[j] = odd[j] = Splat(0);
  const auto add = [&](int64_t k, Vector* sums) HWY_ATTR {
    const T* values = reinterpret_cast<const T*>(gemm.b.Row(k)) + column;
    for (int j = 0; j < kSumVectors; ++j)
      sums[j] = hn::MulAdd(Splat(x[k]), LoadFloats(values + j * kLanes), sums[j]);
  };
  int64_t k = 0;
  for (; k + 2 <= gemm.k; k += 2) add(k, even), add(k + 1, odd);
  if (k < gemm.k) add(k, even);
  float* c = gemm.c.Floats(row) + column;
  for (int j = 0; j < kSumVectors; ++j, c += kLanes) {
    const Vector sum = hn::Add(even[j], odd[j]);
    hn::StoreU(gemm.accumulate ? hn::Add(LoadFloats(c), sum) : sum, kFloats, c);
  }
}

inline void SumFewRows(const Gemm& gemm, int64_t begin, int64_t end) {
  float* const x = Workspace(gemm.k);
  for (int64_t row = 0; row < gemm.m; ++row) {
    Widen(gemm.a.dtype, gemm.a.Row(row), x, gemm.k);
    WithElementType(gemm.b.dtype, [&]<typename T>(T*) HWY_ATTR {
      for (int64_t j = begin; j < end; j += kSumVectors * kLanes) SumRows<T>(gemm, x, row, j);
    });
  }
}

}  // namespace npukit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
