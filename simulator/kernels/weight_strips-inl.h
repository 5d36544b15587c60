// Products of a few dozen rows. They lay out a, which is the smaller operand, and read each row of
// a transposed b in its own order, so weights are never packed. Highway includes this file once for
// each target.
#if defined(NPUKIT_SIMULATOR_KERNELS_WEIGHT_STRIPS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NPUKIT_SIMULATOR_KERNELS_WEIGHT_STRIPS_INL_H_
#undef NPUKIT_SIMULATOR_KERNELS_WEIGHT_STRIPS_INL_H_
#else
#define NPUKIT_SIMULATOR_KERNELS_WEIGHT_STRIPS_INL_H_
#endif

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "hwy/highway.h"
#include "simulator/kernels/lanes-inl.h"
#include "simulator/kernels/operands-inl.h"
#include "simulator/kernels/panels-inl.h"
#include "simulator/kernels/prefetch.h"
#include "simulator/kernels/strips-inl.h"
#include "simulator/kernels/workspace.h"

HWY_BEFORE_NAMESPACE();
namespace npukit::sim::HWY_NAMESPACE {

inline constexpr int kWeightRows = HWY_MAX_BYTES >= 64 ? 8 : 4;
inline constexpr int64_t kMostLaidOutRows = 64;

// The rows of a that are laid out side by side, and the depth that keeps all in the L2 cache.
inline constexpr int64_t kSideBySide = 2 * kLanes;
inline constexpr int64_t kWeightDepth = 1536;
inline constexpr int64_t kWidePitch = kWeightDepth + 16;

// Writes the sums of kWeightRows rows of weights with kVectors vectors of rows of a. Meanwhile it
// fetches as many rows of `next`.
template <Word kWord, int kVectors>
HWY_NOINLINE void MultiplyWeightStrip(const MatrixView& weights, const float* panel, int64_t depth,
                                      Lookahead next, float* target) {
  Vector sums[kWeightRows * kVectors];
  HWY_UNROLL(16)
  for (int i = 0; i < kWeightRows * kVectors; ++i) sums[i] = Splat(0);
  const int64_t pitch = kWord == Word::kFloat ? kWidePitch * sizeof(float) : weights.pitch;
  const std::byte* row = weights.data;
  const auto step = [&]() HWY_ATTR __attribute__((always_inline)) {
    HWY_UNROLL(16)
    for (int i = 0; i < kWeightRows * kVectors; ++i) {
      float word;
      std::memcpy(&word, row + i / kVectors * pitch, sizeof(word));
      sums[i] = AddProducts<kWord>(Splat(word), hn::Load(kFloats, panel + i % kVectors * kLanes),
                                   sums[i]);
    }
    row += sizeof(float);
    panel += kSideBySide;
  };
  constexpr int kSteps = kCacheLine / sizeof(float) / kWeightRows;
  for (int64_t line = 0; depth >= kSteps * kWeightRows; depth -= kSteps * kWeightRows) {
    const std::byte* ahead = next.row + line;
    if (line + kCacheLine < next.bytes) line += kCacheLine;
    HWY_UNROLL(1)
    for (int i = 0; i < kWeightRows; ++i, ahead += next.pitch) {
      PrefetchLine(ahead);
      HWY_UNROLL(4)
      for (int k = 0; k < kSteps; ++k) step();
    }
  }
  for (; depth > 0; --depth) step();
  HWY_UNROLL(16)
  for (int i = 0; i < kWeightRows * kVectors; ++i)
    hn::Store(sums[i], kFloats, target + i / kVectors * kMostLaidOutRows + i % kVectors * kLanes);
}

// The columns from `begin` to `end` must be a multiple of kWeightRows. With words of one float, b
// must hold codes.
template <Word kWord>
void MultiplyWeightStrips(const Gemm& gemm, int64_t begin, int64_t end) {
  constexpr int64_t kPerWord = kWord == Word::kFloat ? 1 : 2;
  constexpr int64_t kSums = kPanelColumns * kMostLaidOutRows;
  float* const sums =
      Workspace(2 * kSums + kWeightRows * kWidePitch + kMostLaidOutRows * kWeightDepth);
  float* const turned = sums + kSums;
  float* const wide = turned + kSums;
  float* const panels = wide + kWeightRows * kWidePitch;
  const int64_t bits = gemm.bits != 0 ? gemm.bits : 8 * SizeOf(gemm.b.dtype);
  for (int64_t k = 0; k < gemm.k; k += kWeightDepth) {
    const int64_t depth = std::min(kWeightDepth, gemm.k - k);
    const int64_t words = depth / kPerWord;
    const auto rows_of_b = [&](int64_t column) -> Lookahead {
      return {gemm.b.Row(column) + k * bits / 8, gemm.b.pitch, depth * bits / 8, kWeightRows};
    };
    for (int64_t row = 0; row < gemm.m; row += kSideBySide) {
      WithElementType(kWord == Word::kFloat ? gemm.a.dtype : DType::kF32, [&]<typename T>(
                                                                              T*) HWY_ATTR {
        Transpose<T, kSideBySide, kLanes>(gemm.a.From(row, k), std::min(kSideBySide, gemm.m - row),
                                          words, panels + row * words);
      });
    }
    for (int64_t column = begin; column < end; column += kPanelColumns) {
      const int64_t columns = std::min(kPanelColumns, end - column);
      for (int64_t j = 0; j < columns; j += kWeightRows) {
        MatrixView weights{reinterpret_cast<std::byte*>(wide)};
        if (kWord == Word::kTwoBF16) {
          weights = gemm.b.From(column + j, k);
        } else {
          for (int i = 0; i < kWeightRows; ++i)
            Dequantize(gemm, column + j + i, k, depth, wide + i * kWidePitch);
        }
        for (int64_t row = 0; row < gemm.m; row += kSideBySide) {
          (gemm.m - row > kLanes
               ? MultiplyWeightStrip<kWord, 2>
               : MultiplyWeightStrip<kWord, 1>)(weights, panels + row * words, words,
                                                rows_of_b(column + j + 2 * kWeightRows),
                                                sums + j * kMostLaidOutRows + row);
        }
      }
      Transpose<float>(
          {reinterpret_cast<std::byte*>(sums), DType::kF32, kMostLaidOutRows * sizeof(float)},
          columns, hwy::RoundUpTo(gemm.m, 4), turned);
      for (int64_t row = 0; row < gemm.m; ++row) {
        for (int64_t j = 0; j < columns; j += kLanes)
          StoreSums(LoadFloats(turned + row * kPanelColumns + j), gemm.accumulate || k > 0,
                    gemm.c.Floats(row) + column + j, columns - j);
      }
    }
  }
}

}  // namespace npukit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
