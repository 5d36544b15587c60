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

#include "hwy/highway.h"
#include "simulator/kernels/gemm.h"
#include "simulator/kernels/lanes-inl.h"
#include "simulator/kernels/operands-inl.h"
#include "simulator/kernels/rows.h"

HWY_BEFORE_NAMESPACE();
namespace npukit::sim::HWY_NAMESPACE {

// ---- With b transposed: dot products ----

inline constexpr int kDotColumns = 4;

// Multiplies kRows rows of `x` by `columns` rows of `b`, into c at (row, column).
template <int kRows, typename T>
HWY_NOINLINE void Dots(const Gemm& gemm, const float* x, int64_t x_pitch, const MatrixView& b,
                       int64_t row, int64_t column, int64_t columns) {
  const T* weights[kDotColumns];
  Vector sums[kRows][kDotColumns];
  for (int j = 0; j < kDotColumns; ++j) {
    weights[j] = reinterpret_cast<const T*>(b.Row(std::min<int64_t>(j, columns - 1)));
    for (int i = 0; i < kRows; ++i) sums[i][j] = Splat(0);
  }
  const auto step = [&](int64_t k, auto load) HWY_ATTR {
    for (int j = 0; j < kDotColumns; ++j) {
      const Vector weight = load(weights[j] + k);
      for (int i = 0; i < kRows; ++i) {
        sums[i][j] = hn::MulAdd(LoadFloats(x + i * x_pitch + k), weight, sums[i][j]);
      }
    }
  };
  const auto whole = [](const T* source) HWY_ATTR { return LoadFloats(source); };
  constexpr int64_t kLine = 64 / sizeof(T);
  const int64_t depth = gemm.k;
  // Short rows are too short for the hardware's prefetcher, and memory is quickest read in order.
  const bool dense = b.pitch == depth * static_cast<int64_t>(sizeof(T));
  const int64_t line_stride = dense ? 64 : b.pitch;
  const std::byte* ahead = b.Row(kDotColumns);
  int64_t k = 0;
  for (; k + kLine <= depth; k += kLine) {
    for (int j = 0; j < kDotColumns; ++j) __builtin_prefetch(ahead + j * line_stride);
    ahead += dense ? kDotColumns * 64 : 64;
    for (int64_t i = 0; i < kLine; i += kLanes) step(k + i, whole);
  }
  for (; k + kLanes <= depth; k += kLanes) step(k, whole);
  if (k < depth) {
    step(k, [&](const T* source) HWY_ATTR { return LoadFirstFloats(source, depth - k); });
  }
  for (int i = 0; i < kRows; ++i) {
    float totals[kDotColumns];
    for (int j = 0; j < kDotColumns; ++j) totals[j] = hn::ReduceSum(kFloats, sums[i][j]);
    float* const c = gemm.c.Floats(row + i) + column;
    for (int j = 0; j < columns; ++j) c[j] = gemm.accumulate ? c[j] + totals[j] : totals[j];
  }
}

inline void MultiplyFewRows(const Gemm& gemm, int64_t begin, int64_t end) {
  const int64_t pitch = (gemm.k + kLanes - 1) / kLanes * kLanes;
  float* const x = Workspace((gemm.m + kDotColumns) * pitch);
  for (int64_t i = 0; i < gemm.m; ++i) {
    Widen(gemm.a.dtype, gemm.a.Row(i), x + i * pitch, gemm.k);
    std::fill(x + i * pitch + gemm.k, x + (i + 1) * pitch, 0.f);
  }
  for (int64_t column = begin; column < end; column += kDotColumns) {
    const int64_t columns = std::min<int64_t>(kDotColumns, end - column);
    MatrixView b = gemm.b.From(column);
    if (gemm.bits != 0) {
      b = {reinterpret_cast<std::byte*>(x + gemm.m * pitch), DType::kF32, pitch * 4};
      for (int j = 0; j < columns; ++j) Dequantize(gemm, column + j, 0, gemm.k, b.Floats(j));
    }
    WithElementType(b.dtype, [&]<typename T>(T*) HWY_ATTR {
      int64_t i = 0;
      for (; i + 2 <= gemm.m; i += 2) Dots<2, T>(gemm, x + i * pitch, pitch, b, i, column, columns);
      if (i < gemm.m) Dots<1, T>(gemm, x + i * pitch, pitch, b, i, column, columns);
    });
  }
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
