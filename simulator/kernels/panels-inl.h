// Lays out a block of b as the multipliers read it. Highway includes this file once for each
// target.
#if defined(NPUKIT_SIMULATOR_KERNELS_PANELS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NPUKIT_SIMULATOR_KERNELS_PANELS_INL_H_
#undef NPUKIT_SIMULATOR_KERNELS_PANELS_INL_H_
#else
#define NPUKIT_SIMULATOR_KERNELS_PANELS_INL_H_
#endif

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "hwy/highway.h"
#include "simulator/kernels/lanes-inl.h"
#include "simulator/kernels/operands-inl.h"
#include "simulator/kernels/product.h"

HWY_BEFORE_NAMESPACE();
namespace npukit::sim::HWY_NAMESPACE {

// A panel stays in the L1 cache. Its depth counts words of 32 bits.
inline constexpr int kPanelVectors = HWY_MAX_BYTES >= 64 ? 4 : 2;
inline constexpr int64_t kPanelColumns = kPanelVectors * kLanes;
inline constexpr int64_t kPanelDepth = 512 / kPanelVectors;
inline constexpr int64_t kPanelSize = kPanelDepth * kPanelColumns;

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

// Panels are filled and multiplied in pairs of vectors.
inline int64_t PaddedColumns(int64_t columns) { return hwy::RoundUpTo(columns, 2 * kLanes); }

// panel[k][j] = b[j][k]. Columns past the last repeat it, up to a multiple of kPadding.
template <typename T, int64_t kWidth = kPanelColumns, int64_t kPadding = 2 * kLanes>
HWY_NOINLINE void Transpose(const MatrixView& b, int64_t columns, int64_t depth, float* panel) {
  // Two bf16 move as one lane, and come apart with a shift and a mask.
  constexpr int kPerLane = std::is_same_v<T, hwy::bfloat16_t> ? 2 : 1;
  const hn::Full128<float> quad;
  const hn::Repartition<uint64_t, Floats> pairs;
  const hn::RebindToUnsigned<Floats> words;
  for (int64_t j = 0; j < static_cast<int64_t>(hwy::RoundUpTo(columns, kPadding)); j += kLanes) {
    const T* rows[kLanes];
    for (int i = 0; i < kLanes; ++i)
      rows[i] = reinterpret_cast<const T*>(b.Row(std::min(j + i, columns - 1)));
    float* target = panel + j;
    const auto store = [&](auto lanes) HWY_ATTR {
      if constexpr (kPerLane == 2) {
        const auto both = hn::BitCast(words, lanes);
        hn::Store(hn::BitCast(kFloats, hn::ShiftLeft<16>(both)), kFloats, target);
        hn::Store(hn::BitCast(kFloats, hn::And(both, hn::Set(words, 0xFFFF0000))), kFloats,
                  target + kWidth);
      } else {
        hn::Store(hn::BitCast(kFloats, lanes), kFloats, target);
      }
      target += kPerLane * kWidth;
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
    for (; k < depth; ++k, target += kWidth) {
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
    for (int j = 0; j < kPanelColumns; j += kLanes)
      hn::Store(LoadFloats(row + j), kFloats, panel + j);
  }
}

// `spare` has room for another panel.
inline void PackPanel(const Gemm& gemm, int64_t column, int64_t columns, int64_t k, int64_t depth,
                      float* panel, float* spare) {
  if (gemm.bits != 0) {
    const MatrixView weights{reinterpret_cast<std::byte*>(spare), DType::kF32, kPanelDepth * 4};
    for (int j = 0; j < columns; ++j) Dequantize(gemm, column + j, k, depth, weights.Floats(j));
    return Transpose<float>(weights, columns, depth, panel);
  }
  WithElementType(gemm.b.dtype, [&]<typename T>(T*) HWY_ATTR {
    if (gemm.transposed) return Transpose<T>(gemm.b.From(column, k), columns, depth, panel);
    CopyPanel<T>(gemm.b.From(k, column), columns, depth, panel);
  });
}

}  // namespace npukit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
