#include "simulator/kernels/gemm.h"

#include <algorithm>
#include <cstring>

#include "simulator/kernels/code_dots.h"
#include "simulator/kernels/prefetch.h"
#include "simulator/kernels/workspace.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/kernels/gemm.cc"
#include "hwy/foreach_target.h"  // NOLINT(misc-header-include-cycle)
#include "hwy/highway.h"
#include "simulator/kernels/few_rows-inl.h"
#include "simulator/kernels/lanes-inl.h"
#include "simulator/kernels/operands-inl.h"
#include "simulator/kernels/panels-inl.h"
#include "simulator/kernels/strips-inl.h"
#include "simulator/kernels/weight_strips-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace npukit::sim::HWY_NAMESPACE {
namespace {

// Up to this many rows of a, b is streamed through dot products instead of being packed.
constexpr int64_t kFewRows = 6;

// Narrow panels widen a by blocks. Wide ones widen it by strips, or read pairs and f32 in place.
template <Word kWord>
void MultiplyPacked(const Gemm& gemm, int64_t begin, int64_t end) {
  constexpr int64_t kPerWord = kWord == Word::kFloat ? 1 : 2;
  // Blocks of about one depth, since a shallow one pays as much for its sums as a deep one.
  const int64_t step = hwy::RoundUpTo(
      hwy::DivCeil(gemm.k, std::max<int64_t>(hwy::DivCeil(gemm.k, kPanelDepth * kPerWord), 1)), 32);
  float* const panel = Workspace(2 * kPanelSize + kBlockRows * kBlockPitch);
  float* const block = panel + 2 * kPanelSize;
  const auto ahead = [&](int64_t column, int64_t k) -> Lookahead {
    if (!gemm.transposed || gemm.bits != 0) return {};
    // A core's next tile usually starts with the rows after this one's.
    if (column >= end) column = begin, k += step;
    if (k >= gemm.k) column = end, k = 0;
    return {gemm.b.From(column, k).data, gemm.b.pitch,
            std::min(step, gemm.k - k) * SizeOf(gemm.b.dtype), kPanelColumns};
  };
  const auto block_of_a = [&](int64_t row, int64_t k) -> Lookahead {
    return {gemm.a.From(row, k).data, gemm.a.pitch,
            std::min(step, gemm.k - k) * SizeOf(gemm.a.dtype), std::min(kBlockRows, gemm.m - row)};
  };
  for (int64_t row = 0; row < gemm.m; row += kBlockRows) {
    const int64_t rows = std::min(kBlockRows, gemm.m - row);
    for (int64_t k = 0; k < gemm.k; k += step) {
      const int64_t depth = std::min(step, gemm.k - k);
      MatrixView a = gemm.a.From(row, k);
      Upcoming upcoming{block_of_a(k + depth < gemm.k ? row : row + rows, (k + depth) % gemm.k)};
      if constexpr (kWord == Word::kFloat && !kWidensStrips) a = Widened(a, rows, depth, block);
      for (int64_t column = begin; column < end; column += kPanelColumns) {
        const int64_t columns = std::min(kPanelColumns, end - column);
        if constexpr (kWord == Word::kFloat) {
          PackPanel(gemm, column, columns, k, depth, panel, panel + kPanelSize);
        } else {
          Transpose<float>(gemm.b.From(column, k), columns, depth / kPerWord, panel);
        }
        upcoming.b = ahead(column + columns, k);
        const Strip strip{a,
                          panel,
                          depth / kPerWord,
                          gemm.c.From(row, column),
                          columns,
                          gemm.accumulate || k > 0};
        if (PaddedColumns(columns) == kPanelColumns) {
          MultiplyPanel<kWord, kPanelVectors>(strip, rows, block, upcoming);
        } else {
          MultiplyPanel<kWord, 2>(strip, rows, block, upcoming);
        }
      }
    }
  }
}

// Padding makes the last rows of a equal. Their products are equal too, so one is worked out.
template <Word kWord>
void MultiplyDistinctRows(const Gemm& gemm, int64_t begin, int64_t end) {
  Gemm distinct = gemm;
  const int64_t bytes = gemm.accumulate ? 0 : gemm.k * SizeOf(gemm.a.dtype);
  while (bytes > 0 && distinct.m > 1 &&
         std::memcmp(gemm.a.Row(distinct.m - 2), gemm.a.Row(gemm.m - 1), bytes) == 0) {
    --distinct.m;
  }
  // The two round otherwise, so the choice depends on no value and on no division of the columns.
  const bool lays_out_a = gemm.transposed && gemm.n % kWeightRows == 0 && gemm.m < gemm.n &&
                          gemm.m <= kMostLaidOutRows && (kWord == Word::kTwoBF16 || gemm.bits != 0);
  (lays_out_a ? MultiplyWeightStrips<kWord> : MultiplyPacked<kWord>)(distinct, begin, end);
  for (int64_t row = distinct.m; row < gemm.m; ++row)
    std::copy_n(gemm.c.Floats(distinct.m - 1) + begin, end - begin, gemm.c.Floats(row) + begin);
}

void MultiplyColumns(const Gemm& gemm, int64_t begin, int64_t end) {
  if (gemm.m <= kFewRows && MultiplyCodes(gemm, begin, end)) return;
  if (gemm.transposed && gemm.m <= kFewRows) return MultiplyFewRows(gemm, begin, end);
  if (!gemm.transposed && gemm.m <= 3 && gemm.n % kColumnStep == 0)
    return SumFewRows(gemm, begin, end);
  if constexpr (HWY_NATIVE_DOT_BF16 && HWY_ARCH_X86) {
    // Pairs move as floats, and so must be aligned as those are.
    const bool aligned = (reinterpret_cast<uintptr_t>(gemm.a.data) | gemm.a.pitch |
                          reinterpret_cast<uintptr_t>(gemm.b.data) | gemm.b.pitch) %
                             4 ==
                         0;
    if (gemm.a.dtype == DType::kBF16 && gemm.b.dtype == DType::kBF16 && gemm.transposed &&
        gemm.k % 2 == 0 && aligned) {
      return MultiplyDistinctRows<Word::kTwoBF16>(gemm, begin, end);
    }
  }
  MultiplyDistinctRows<Word::kFloat>(gemm, begin, end);
}

}  // namespace
}  // namespace npukit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace npukit::sim {

HWY_EXPORT(MultiplyColumns);

void Multiply(const Gemm& gemm, int64_t begin, int64_t end) {
  HWY_DYNAMIC_DISPATCH(MultiplyColumns)(gemm, begin, end);
}

}  // namespace npukit::sim
#endif
