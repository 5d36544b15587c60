// A product's operands as floats, from narrower ones or from codes. Highway includes this file once
// for each target.
#if defined(NPUKIT_SIMULATOR_KERNELS_OPERANDS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NPUKIT_SIMULATOR_KERNELS_OPERANDS_INL_H_
#undef NPUKIT_SIMULATOR_KERNELS_OPERANDS_INL_H_
#else
#define NPUKIT_SIMULATOR_KERNELS_OPERANDS_INL_H_
#endif

#include <algorithm>
#include <cstdint>

#include "hwy/highway.h"
#include "sdk/quant/quantized_type.h"
#include "simulator/kernels/gemm.h"
#include "simulator/kernels/lanes-inl.h"
#include "simulator/kernels/prefetch.h"
#include "simulator/kernels/rows.h"

HWY_BEFORE_NAMESPACE();
namespace npukit::sim::HWY_NAMESPACE {

// Copies `source` as floats, in rows `pitch` apart. Each is filled up to a whole vector with zeros.
inline void WidenBlock(const MatrixView& source, int64_t rows, int64_t count, float* target,
                       int64_t pitch) {
  WithElementType(source.dtype, [&]<typename T>(T*) HWY_ATTR {
    for (int64_t i = 0; i < rows; ++i) {
      const T* const from = reinterpret_cast<const T*>(source.Row(i));
      float* const to = target + i * pitch;
      if (i + kRowsAhead < rows) Prefetch(source.Row(i + kRowsAhead), count * sizeof(T));
      int64_t k = 0;
      HWY_UNROLL(4)
      for (; k + kLanes <= count; k += kLanes) hn::Store(LoadFloats(from + k), kFloats, to + k);
      if (k < count) hn::Store(LoadFirstFloats(from + k, count - k), kFloats, to + k);
    }
  });
}

// Writes weights `i` to `end` of a row of codes, which share a scale and a zero point.
HWY_INLINE void DequantizeGroup(const Gemm& gemm, const std::byte* row, int64_t i, int64_t end,
                                float scale, int zero, float* target) {
  const auto* const codes = reinterpret_cast<const uint8_t*>(row);
  const hn::RebindToSigned<Floats> ints;
  const hn::Rebind<uint8_t, Floats> bytes;
  const auto values = [&](auto code, int zero_point) HWY_ATTR {
    return hn::ConvertTo(kFloats, hn::Sub(hn::PromoteTo(ints, code), hn::Set(ints, zero_point)));
  };
  const bool is_e2m1 = gemm.has_e2m1();
  const auto weights = [&](auto code) HWY_ATTR {
    return hn::Mul(is_e2m1
                       ? hn::Mul(values(E2m1AsIntegers(bytes, code), kE2m1ZeroPoint), Splat(0.5f))
                       : values(code, zero),
                   Splat(scale));
  };
  if (gemm.has_e4m3()) {
    const int64_t done = WidenE4m3(row + i, scale, target, end - i);
    i += done, target += done;
  } else if (gemm.code_values == nullptr || is_e2m1) {
    for (; gemm.bits == 8 && i + kLanes <= end; i += kLanes, target += kLanes)
      hn::StoreU(weights(hn::LoadU(bytes, codes + i)), kFloats, target);
    for (; gemm.bits == 4 && i + kLanes <= end; i += kLanes, target += kLanes) {
      const auto pairs =
          hn::ResizeBitCast(bytes, hn::LoadU(hn::Half<decltype(bytes)>(), codes + i / 2));
      const auto both =
          hn::InterleaveLower(bytes, hn::And(pairs, hn::Set(bytes, 15)), hn::ShiftRight<4>(pairs));
      hn::StoreU(weights(both), kFloats, target);
    }
  }
  for (; i < end; ++i) {
    const int code = CodeAt(codes, i, gemm.bits);
    *target++ =
        (gemm.code_values != nullptr ? gemm.code_values[code] : static_cast<float>(code - zero)) *
        scale;
  }
}

// Writes weights `start` to `start + count` of one row of codes.
inline void Dequantize(const Gemm& given, int64_t row, int64_t start, int64_t count,
                       float* target) {
  // A copy, which no store can change.
  const Gemm gemm = given;
  const int64_t first = (gemm.origin + start) / gemm.group;
  const int64_t groups = (gemm.origin + start + count - 1) / gemm.group + 1 - first;
  constexpr int64_t kBatch = 64;
  float scales[kBatch];
  for (int64_t at = 0, i = start; at < groups; ++at) {
    const int64_t group = first + at;
    if (at % kBatch == 0)
      Widen(gemm.scales.dtype, gemm.scales.From(gemm.ScaleRow(row), group).data, scales,
            std::min(kBatch, groups - at));
    const int zero = gemm.zero_points.data == nullptr
                         ? 1 << (gemm.bits - 1)
                         : static_cast<int>(gemm.zero_points.Row(row)[group]);
    const int64_t end = std::min(start + count, (group + 1) * gemm.group - gemm.origin);
    DequantizeGroup(gemm, gemm.b.Row(row), i, end, scales[at % kBatch], zero, target + i - start);
    i = end;
  }
}

}  // namespace npukit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
