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

// Writes weights `start` to `start + count` of one row of codes.
inline void Dequantize(const Gemm& gemm, int64_t row, int64_t start, int64_t count, float* target) {
  const auto* codes = reinterpret_cast<const uint8_t*>(gemm.b.Row(row));
  const hn::RebindToSigned<Floats> ints;
  const int64_t scale_row = gemm.block_rows == 1 ? row : (gemm.first_row + row) / gemm.block_rows;
  const hn::Rebind<uint8_t, Floats> bytes;
  for (int64_t i = start; i < start + count;) {
    const int64_t group = (gemm.origin + i) / gemm.group;
    const int64_t end = std::min(start + count, (group + 1) * gemm.group - gemm.origin);
    float scale;
    Widen(gemm.scales.dtype, gemm.scales.From(scale_row, group).data, &scale, 1);
    for (; gemm.code_values != nullptr && i < end; ++i)
      target[i - start] = gemm.code_values[CodeAt(codes, i, gemm.bits)] * scale;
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
    for (; i < end; ++i)
      target[i - start] = static_cast<float>(CodeAt(codes, i, gemm.bits) - zero) * scale;
  }
}

}  // namespace npukit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
