#include "simulator/kernels/gemm.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "simulator/kernels/code_dots.h"
#include "simulator/kernels/rows.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/kernels/gemm.cc"
#include "hwy/foreach_target.h"  // NOLINT(misc-header-include-cycle)
#include "hwy/highway.h"
#include "simulator/kernels/lanes-inl.h"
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

float* Workspace(int64_t count) {
  thread_local std::vector<float> storage;
  if (std::ssize(storage) < count + 16) storage.resize(count + 16);
  return storage.data() + (-reinterpret_cast<uintptr_t>(storage.data()) % 64) / sizeof(float);
}

// Writes weights `start` to `start + count` of one row of codes.
void Dequantize(const Gemm& gemm, int64_t row, int64_t start, int64_t count, float* target) {
  const auto* codes = reinterpret_cast<const uint8_t*>(gemm.b.Row(row));
  const hn::RebindToSigned<Floats> ints;
  const hn::Rebind<uint8_t, Floats> bytes;
  for (int64_t i = start; i < start + count;) {
    const int64_t group = (gemm.origin + i) / gemm.group;
    const int64_t end = std::min(start + count, (group + 1) * gemm.group - gemm.origin);
    float scale;
    Widen(gemm.scales.dtype, gemm.scales.From(row, group).data, &scale, 1);
    const int zero = gemm.zero_points.data == nullptr
                         ? 1 << (gemm.bits - 1)
                         : static_cast<int>(gemm.zero_points.Row(row)[group]);
    const auto weights = [&](auto code) HWY_ATTR {
      return hn::Mul(hn::ConvertTo(kFloats, hn::Sub(code, hn::Set(ints, zero))), Splat(scale));
    };
    for (; gemm.bits == 8 && i + kLanes <= end; i += kLanes) {
      const auto code = hn::PromoteTo(ints, hn::LoadU(bytes, codes + i));
      hn::StoreU(weights(code), kFloats, target + i - start);
    }
    for (; gemm.bits == 4 && i + 2 * kLanes <= end; i += 2 * kLanes) {
      const auto pair = hn::PromoteTo(ints, hn::LoadU(bytes, codes + i / 2));
      hn::StoreInterleaved2(weights(hn::And(pair, hn::Set(ints, 15))),
                            weights(hn::ShiftRight<4>(pair)), kFloats, target + i - start);
    }
    for (; i < end; ++i) {
      const int code = gemm.bits == 8 ? codes[i] : (codes[i / 2] >> (i % 2 * 4)) & 15;
      target[i - start] = static_cast<float>(code - zero) * scale;
    }
  }
}

// ---- Few rows: dot products ----

constexpr int kDotColumns = 4;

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
  const int64_t ahead = kDotColumns * b.pitch;
  int64_t k = 0;
  for (; k + kLine <= depth; k += kLine) {
    // Rows are too short for the hardware's prefetcher to find.
    for (const T* source : weights) {
      __builtin_prefetch(reinterpret_cast<const char*>(source + k) + ahead);
    }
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

void MultiplyFewRows(const Gemm& gemm, int64_t begin, int64_t end) {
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

// ---- Many rows: packed panels ----

// panel[k][j] = b[j][k]. Columns past the last repeat it.
template <typename T>
HWY_NOINLINE void Transpose(const MatrixView& b, int64_t columns, int64_t depth, float* panel) {
  const hn::Full128<float> quad;
  const hn::Full128<uint64_t> pairs;
  for (int64_t j = 0; j < kPanelColumns; j += 4) {
    const T* rows[4];
    for (int i = 0; i < 4; ++i) {
      rows[i] = reinterpret_cast<const T*>(b.Row(std::min(j + i, columns - 1)));
    }
    int64_t k = 0;
    for (; k + 4 <= depth; k += 4) {
      const auto r0 = LoadFloats(rows[0] + k, quad);
      const auto r1 = LoadFloats(rows[1] + k, quad);
      const auto r2 = LoadFloats(rows[2] + k, quad);
      const auto r3 = LoadFloats(rows[3] + k, quad);
      const auto store = [&](int64_t at, auto left, auto right) HWY_ATTR {
        const auto x = hn::BitCast(pairs, left);
        const auto y = hn::BitCast(pairs, right);
        float* const target = panel + at * kPanelColumns + j;
        hn::Store(hn::BitCast(quad, hn::InterleaveLower(pairs, x, y)), quad, target);
        hn::Store(hn::BitCast(quad, hn::InterleaveUpper(pairs, x, y)), quad,
                  target + kPanelColumns);
      };
      store(k, hn::InterleaveLower(quad, r0, r1), hn::InterleaveLower(quad, r2, r3));
      store(k + 2, hn::InterleaveUpper(quad, r0, r1), hn::InterleaveUpper(quad, r2, r3));
    }
    for (; k < depth; ++k) {
      for (int i = 0; i < 4; ++i) {
        panel[k * kPanelColumns + j + i] = hn::GetLane(LoadFirstFloats(rows[i] + k, 1));
      }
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

void MultiplyPanel(Strip strip, int64_t rows) {
  while (rows > 0) {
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
                      rows);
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
