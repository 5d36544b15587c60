#include "simulator/kernels/narrow_gemm.h"

#include <algorithm>
#include <cmath>

#include "simulator/kernels/workspace.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/kernels/narrow_gemm.cc"
#include "hwy/foreach_target.h"  // NOLINT(misc-header-include-cycle)
#include "hwy/highway.h"
#include "simulator/kernels/lanes-inl.h"
#include "simulator/kernels/panels-inl.h"
#include "simulator/kernels/rounding-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace npukit::sim::HWY_NAMESPACE {
namespace {

// Both operands are packed into panels, whose rows follow the summed axis. A block of operands and
// a running sum then each stay in one lane.

// The rows of a whose panels are kept while all of b passes.
constexpr int64_t kKeptRows = 4 * kPanelColumns;

// A multiplier without special values reads the highest exponent as that of an ordinary number.
HWY_INLINE Vector AsNumber(Vector x) {
  return hn::IfThenElse(hn::IsFinite(x), x, hn::CopySignToAbs(Splat(0x1p127f), x));
}

// Rounds `count` rows of one vector of a panel to multiples of 2^-bits of their largest exponent.
HWY_INLINE void RoundBlock(float* block, int64_t count, int bits, Rounding rounding) {
  const hn::RebindToUnsigned<Floats> words;
  Vector largest = Splat(0x1p-126f);
  for (int64_t k = 0; k < count; ++k) {
    const Vector x = hn::Load(kFloats, block + k * kPanelColumns);
    largest = hn::Max(largest, hn::IfThenElseZero(hn::IsFinite(x), hn::Abs(x)));
  }
  // Within these limits, a power of two and its inverse are both normal.
  const Vector power = hn::And(hn::Min(largest, Splat(0x1p126f)), hn::Inf(kFloats));
  const Vector inverse =
      hn::BitCast(kFloats, hn::Sub(hn::Set(words, 254 << 23), hn::BitCast(words, power)));
  const Vector steps = Splat(1 << bits);
  const Vector step = Splat(1.f / (1 << bits));
  for (int64_t k = 0; k < count; ++k) {
    float* const at = block + k * kPanelColumns;
    const Vector scaled = hn::Mul(hn::Mul(hn::Load(kFloats, at), inverse), steps);
    hn::Store(hn::Mul(hn::Mul(RoundToInteger(scaled, rounding), step), power), kFloats, at);
  }
}

// The panel's first row lies at `position` on the summed axis.
void RoundPanel(const Numerics& numerics, float* panel, int64_t columns, int64_t position,
                int64_t depth) {
  const int64_t width = hwy::RoundUpTo(columns, kLanes);
  const auto map = [&](auto f) HWY_ATTR {
    for (float* row = panel; row < panel + depth * kPanelColumns; row += kPanelColumns) {
      for (int64_t j = 0; j < width; j += kLanes)
        hn::Store(f(hn::Load(kFloats, row + j)), kFloats, row + j);
    }
  };
  if (!numerics.products_have_nan) map([](Vector x) HWY_ATTR { return AsNumber(x); });
  if (numerics.block_size == 1) {
    const FloatRounder rounder(23 - numerics.operand_bits, numerics.rounding);
    if (numerics.operand_bits < 23) map([&](Vector x) HWY_ATTR { return rounder.OfFloats(x); });
    return;
  }
  int64_t room = numerics.block_size - position % numerics.block_size;
  for (int64_t k = 0; k < depth; k += room, room = numerics.block_size) {
    for (int64_t j = 0; j < width; j += kLanes) {
      RoundBlock(panel + k * kPanelColumns + j, std::min(room, depth - k), numerics.operand_bits,
                 numerics.rounding);
    }
  }
}

// How the accumulator takes the terms of one panel.
struct Accumulation {
  FloatRounder rounder;
  int64_t depth;
  int64_t every;
  int64_t first_rounding;  // After this many terms.
  bool continues;          // Whether c holds a running sum already.
  bool ends;               // Whether the last term ends the whole sum.
};

// One row of c, from a column of a's panel and all of b's.
HWY_INLINE void AccumulateRow(const Accumulation& plan, const float* a, const float* b, float* c,
                              int64_t columns) {
  const auto lanes = [&](int v) { return std::max<int64_t>(columns - v * kLanes, 0); };
  Vector sums[kPanelVectors];
  for (int v = 0; v < kPanelVectors; ++v) {
    sums[v] = plan.continues && lanes(v) > 0 ? hn::LoadN(kFloats, c + v * kLanes, lanes(v))
                                             : hn::Zero(kFloats);
  }
  for (int64_t k = 0, due = plan.first_rounding; k < plan.depth; due += plan.every) {
    Vector group[kPanelVectors];
    for (Vector& part : group) part = hn::Zero(kFloats);
    for (const int64_t stop = std::min(due, plan.depth); k < stop; ++k) {
      const Vector x = Splat(a[k * kPanelColumns]);
      for (int v = 0; v < kPanelVectors; ++v)
        group[v] = hn::MulAdd(x, hn::Load(kFloats, b + k * kPanelColumns + v * kLanes), group[v]);
    }
    for (int v = 0; v < kPanelVectors; ++v) sums[v] = hn::Add(sums[v], group[v]);
    if (k < due && !plan.ends) break;
    for (Vector& sum : sums) sum = plan.rounder.OfFloats(sum);
  }
  for (int v = 0; v < kPanelVectors; ++v) {
    if (lanes(v) > 0) hn::StoreN(sums[v], kFloats, c + v * kLanes, lanes(v));
  }
}

void MultiplyPanels(const Numerics& numerics, const Gemm& gemm, const SumPlace& place) {
  float* const b = Workspace((2 + kKeptRows / kPanelColumns) * kPanelSize);
  float* const spare = b + kPanelSize;
  float* const a = spare + kPanelSize;
  const Gemm mirrored{.b = gemm.a, .transposed = true};
  for (int64_t k = 0, depth = 0; k < gemm.k; k += depth) {
    const int64_t position = place.position + k;
    // A panel ends with a block, and with a whole byte of codes.
    depth = std::min(gemm.k - k, kPanelDepth - (position + kPanelDepth) % numerics.block_size);
    if (gemm.bits == 4 && depth % 2 != 0 && k + depth < gemm.k) depth -= numerics.block_size;
    const int64_t every = numerics.accumulate_every;
    const Accumulation plan{
        .rounder = FloatRounder(23 - numerics.accumulator_bits, numerics.accumulator_rounding),
        .depth = depth,
        .every = every,
        .first_rounding =
            numerics.accumulator_bits == 23 ? depth : every - (position - place.begin) % every,
        .continues = gemm.accumulate || k > 0,
        .ends = position + depth == place.end};
    const auto pack = [&](const Gemm& of, int64_t first, int64_t count, float* panel) HWY_ATTR {
      PackPanel(of, first, count, k, depth, panel, spare);
      RoundPanel(numerics, panel, count, position, depth);
    };
    for (int64_t top = 0; top < gemm.m; top += kKeptRows) {
      const int64_t rows = std::min(kKeptRows, gemm.m - top);
      for (int64_t i = 0; i < rows; i += kPanelColumns)
        pack(mirrored, top + i, std::min(kPanelColumns, rows - i), a + i * kPanelDepth);
      for (int64_t left = 0; left < gemm.n; left += kPanelColumns) {
        const int64_t columns = std::min(kPanelColumns, gemm.n - left);
        pack(gemm, left, columns, b);
        for (int64_t i = 0; i < rows; ++i) {
          AccumulateRow(plan, a + i / kPanelColumns * kPanelSize + i % kPanelColumns, b,
                        gemm.c.Floats(top + i) + left, columns);
        }
      }
    }
  }
}

}  // namespace
}  // namespace npukit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace npukit::sim {

HWY_EXPORT(MultiplyPanels);

bool NarrowsProducts(const Numerics& numerics) {
  return numerics.operand_bits < 23 || numerics.block_size > 1 || numerics.accumulator_bits < 23 ||
         !numerics.products_have_nan;
}

void MultiplyNarrowly(const Numerics& numerics, const Gemm& gemm, const SumPlace& place) {
  HWY_DYNAMIC_DISPATCH(MultiplyPanels)(numerics, gemm, place);
}

}  // namespace npukit::sim
#endif
