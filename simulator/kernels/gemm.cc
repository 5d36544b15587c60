#include "simulator/kernels/gemm.h"

#include <algorithm>
#include <cstring>

#include "simulator/kernels/code_dots.h"
#include "simulator/kernels/rows.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/kernels/gemm.cc"
#include "hwy/foreach_target.h"  // NOLINT(misc-header-include-cycle)
#include "hwy/highway.h"
#include "simulator/kernels/few_rows-inl.h"
#include "simulator/kernels/lanes-inl.h"
#include "simulator/kernels/operands-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace npukit::sim::HWY_NAMESPACE {
namespace {

// Up to this many rows of a, b is streamed through dot products instead of being packed.
constexpr int64_t kFewRows = 6;

// A panel of b stays in the L1 cache, and a block of a in the L2 cache.
constexpr int64_t kPanelColumns = 2 * kLanes;
constexpr int64_t kBlockDepth = 256;
constexpr int64_t kBlockRows = 192;
constexpr int64_t kBlockPitch = kBlockDepth + 16;
constexpr int kStripRows = 6;

// Joins load(first), load(first + 4) and so on, of four lanes each.
template <typename Tag, typename Load>
HWY_INLINE hn::Vec<Tag> JoinQuads(Tag tag, int first, Load load) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return load(first);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, JoinQuads(half, first + hn::MaxLanes(half), load),
                       JoinQuads(half, first, load));
  }
}

// panel[k][j] = b[j][k]. Columns past the last repeat it.
template <typename T>
HWY_NOINLINE void Transpose(const MatrixView& b, int64_t columns, int64_t depth, float* panel) {
  // Two bf16 move as one lane, and come apart with a shift and a mask.
  constexpr int kPerLane = std::is_same_v<T, hwy::bfloat16_t> ? 2 : 1;
  const hn::Full128<float> quad;
  const hn::Repartition<uint64_t, Floats> pairs;
  const hn::RebindToUnsigned<Floats> words;
  for (int64_t j = 0; j < kPanelColumns; j += kLanes) {
    const T* rows[kLanes];
    for (int i = 0; i < kLanes; ++i)
      rows[i] = reinterpret_cast<const T*>(b.Row(std::min(j + i, columns - 1)));
    float* target = panel + j;
    const auto store = [&](auto lanes) HWY_ATTR {
      if constexpr (kPerLane == 2) {
        const auto both = hn::BitCast(words, lanes);
        hn::Store(hn::BitCast(kFloats, hn::ShiftLeft<16>(both)), kFloats, target);
        hn::Store(hn::BitCast(kFloats, hn::And(both, hn::Set(words, 0xFFFF0000))), kFloats,
                  target + kPanelColumns);
      } else {
        hn::Store(hn::BitCast(kFloats, lanes), kFloats, target);
      }
      target += kPerLane * kPanelColumns;
    };
    const auto store_two = [&](Vector left, Vector right) HWY_ATTR {
      store(hn::InterleaveLower(pairs, hn::BitCast(pairs, left), hn::BitCast(pairs, right)));
      store(hn::InterleaveUpper(pairs, hn::BitCast(pairs, left), hn::BitCast(pairs, right)));
    };
    int64_t k = 0;
    for (; k + 4 * kPerLane <= depth; k += 4 * kPerLane) {
      const auto load = [&](int row) HWY_ATTR {
        using Lane = std::conditional_t<kPerLane == 2, float, T>;
        return LoadFloats(reinterpret_cast<const Lane*>(rows[row] + k), quad);
      };
      const Vector r0 = JoinQuads(kFloats, 0, load);
      const Vector r1 = JoinQuads(kFloats, 1, load);
      const Vector r2 = JoinQuads(kFloats, 2, load);
      const Vector r3 = JoinQuads(kFloats, 3, load);
      store_two(hn::InterleaveLower(kFloats, r0, r1), hn::InterleaveLower(kFloats, r2, r3));
      store_two(hn::InterleaveUpper(kFloats, r0, r1), hn::InterleaveUpper(kFloats, r2, r3));
    }
    for (; k < depth; ++k, target += kPanelColumns) {
      for (int i = 0; i < kLanes; ++i) target[i] = hn::GetLane(LoadFirstFloats(rows[i] + k, 1));
    }
  }
}

template <typename T>
HWY_NOINLINE void CopyPanel(const MatrixView& b, int64_t columns, int64_t depth, float* panel) {
  for (int64_t k = 0; k < depth; ++k, panel += kPanelColumns) {
    const T* row = reinterpret_cast<const T*>(b.Row(k));
    T padded[kPanelColumns];
    if (columns < kPanelColumns) {
      std::memset(static_cast<void*>(padded), 0, sizeof(padded));
      std::memcpy(padded, row, columns * sizeof(T));
      row = padded;
    }
    hn::Store(LoadFloats(row), kFloats, panel);
    hn::Store(LoadFloats(row + kLanes), kFloats, panel + kLanes);
  }
}

// `spare` has room for another panel.
void PackPanel(const Gemm& gemm, int64_t column, int64_t columns, int64_t k, int64_t depth,
               float* panel, float* spare) {
  if (gemm.bits != 0) {
    const MatrixView weights{reinterpret_cast<std::byte*>(spare), DType::kF32, kBlockDepth * 4};
    for (int j = 0; j < columns; ++j) Dequantize(gemm, column + j, k, depth, weights.Floats(j));
    return Transpose<float>(weights, columns, depth, panel);
  }
  WithElementType(gemm.b.dtype, [&]<typename T>(T*) HWY_ATTR {
    if (gemm.transposed) return Transpose<T>(gemm.b.From(column, k), columns, depth, panel);
    CopyPanel<T>(gemm.b.From(k, column), columns, depth, panel);
  });
}

struct Strip {
  const float* a;
  const float* panel;
  int64_t depth;
  std::byte* c;
  int64_t c_pitch;
  int64_t columns;
  bool accumulate;
};

template <int kRows>
HWY_NOINLINE void MultiplyStrip(const Strip& strip) {
  Vector left[kRows];
  Vector right[kRows];
  for (int i = 0; i < kRows; ++i) left[i] = right[i] = Splat(0);
  const float* panel = strip.panel;
  HWY_UNROLL(4)
  for (const float *a = strip.a, *end = a + strip.depth; a != end; ++a, panel += kPanelColumns) {
    const Vector b0 = hn::Load(kFloats, panel);
    const Vector b1 = hn::Load(kFloats, panel + kLanes);
    for (int i = 0; i < kRows; ++i) {
      const Vector x = Splat(a[i * kBlockPitch]);
      left[i] = hn::MulAdd(x, b0, left[i]);
      right[i] = hn::MulAdd(x, b1, right[i]);
    }
  }
  HWY_ALIGN float sums[kRows][kPanelColumns];
  for (int i = 0; i < kRows; ++i) {
    hn::Store(left[i], kFloats, sums[i]);
    hn::Store(right[i], kFloats, sums[i] + kLanes);
  }
  for (int i = 0; i < kRows; ++i) {
    float* const c = reinterpret_cast<float*>(strip.c + i * strip.c_pitch);
    if (strip.columns < kPanelColumns) {
      for (int j = 0; j < strip.columns; ++j)
        c[j] = strip.accumulate ? c[j] + sums[i][j] : sums[i][j];
      continue;
    }
    for (int j = 0; j < kPanelColumns; j += kLanes) {
      const Vector sum = hn::Load(kFloats, sums[i] + j);
      hn::StoreU(strip.accumulate ? hn::Add(LoadFloats(c + j), sum) : sum, kFloats, c + j);
    }
  }
}

// Rows of b that are brought towards the cache, a few with each strip, before they are packed.
struct Lookahead {
  void Fetch(int64_t count) {
    for (; count > 0 && rows > 0; --count, --rows, row += pitch) {
      for (int64_t i = 0; i < bytes + 63; i += 64) __builtin_prefetch(row + i, 0, 2);
    }
  }

  const std::byte* row = nullptr;
  int64_t pitch = 0;
  int64_t bytes = 0;
  int64_t rows = 0;
};

Lookahead LookAhead(const Gemm& gemm, int64_t column, int64_t end, int64_t k) {
  if (!gemm.transposed || gemm.bits != 0 || k >= gemm.k) return {};
  return {gemm.b.From(column, k).data, gemm.b.pitch,
          std::min(kBlockDepth, gemm.k - k) * SizeOf(gemm.b.dtype),
          std::min(kPanelColumns, end - column)};
}

void MultiplyPanel(Strip strip, int64_t rows, Lookahead next) {
  const int64_t fetched = kPanelColumns * kStripRows / rows + 1;
  while (rows > 0) {
    next.Fetch(fetched);
    // Two strips of four keep the multipliers busier than one of six and one of two.
    const int64_t height = rows >= kStripRows && rows != 8 ? kStripRows
                           : rows >= 4                     ? 4
                                                           : std::min<int64_t>(rows, 2);
    if (height == kStripRows) MultiplyStrip<kStripRows>(strip);
    if (height == 4) MultiplyStrip<4>(strip);
    if (height == 2) MultiplyStrip<2>(strip);
    if (height == 1) MultiplyStrip<1>(strip);
    strip.a += height * kBlockPitch;
    strip.c += height * strip.c_pitch;
    rows -= height;
  }
}

void MultiplyColumns(const Gemm& gemm, int64_t begin, int64_t end) {
  if (gemm.m <= kFewRows && HasWholeCodeRuns(gemm)) return MultiplyCodes(gemm, begin, end);
  if (gemm.transposed && gemm.m <= kFewRows) return MultiplyFewRows(gemm, begin, end);
  if (!gemm.transposed && gemm.m <= 3 && gemm.n % kColumnStep == 0)
    return SumFewRows(gemm, begin, end);
  constexpr int64_t kPanelSize = kBlockDepth * kPanelColumns;
  float* const panel = Workspace(2 * kPanelSize + kBlockRows * kBlockPitch);
  float* const block = panel + 2 * kPanelSize;
  for (int64_t row = 0; row < gemm.m; row += kBlockRows) {
    const int64_t rows = std::min(kBlockRows, gemm.m - row);
    for (int64_t k = 0; k < gemm.k; k += kBlockDepth) {
      const int64_t depth = std::min(kBlockDepth, gemm.k - k);
      const MatrixView a = gemm.a.From(row, k);
      for (int64_t i = 0; i < rows; ++i) Widen(a.dtype, a.Row(i), block + i * kBlockPitch, depth);
      for (int64_t column = begin; column < end; column += kPanelColumns) {
        const int64_t columns = std::min(kPanelColumns, end - column);
        PackPanel(gemm, column, columns, k, depth, panel, panel + kPanelSize);
        MultiplyPanel({block, panel, depth, gemm.c.From(row, column).data, gemm.c.pitch, columns,
                       gemm.accumulate || k > 0},
                      rows,
                      column + columns < end ? LookAhead(gemm, column + columns, end, k)
                                             : LookAhead(gemm, begin, end, k + depth));
      }
    }
  }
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
