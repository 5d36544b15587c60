#include "simulator/kernels/code_dots.h"

#include <algorithm>

#include "simulator/kernels/column_streams.h"
#include "simulator/kernels/prefetch.h"
#include "simulator/kernels/rows.h"
#include "simulator/kernels/workspace.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/kernels/code_dots.cc"
#include "hwy/foreach_target.h"  // NOLINT(misc-header-include-cycle)
#include "hwy/highway.h"
#include "simulator/kernels/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace npukit::sim::HWY_NAMESPACE {
namespace {

constexpr int kStreams = ColumnStreams::kCount;

// Each lane takes half a word of codes. A vector of 16 lanes holds both halves of 8 words.
static_assert(kLanes <= kCodeRunBytes / 2);
constexpr hn::RebindToSigned<Floats> kInts;
constexpr hn::CappedTag<float, kCodeRunBytes / 4> kWordFloats;
constexpr hn::RebindToSigned<decltype(kWordFloats)> kWords;
constexpr int64_t kWordLanes = hn::MaxLanes(kWords);

// A code is masked where it lies in its half, and not shifted down. This orders a row of x as the
// lanes meet their codes, and divides each element by the power of two that its code has.
template <int kBits>
void Arrange(const float* plain, int64_t count, float* x) {
  constexpr int kPerHalf = 16 / kBits;
  for (const float* end = plain + count; plain != end; plain += 2 * kPerHalf * kWordLanes) {
    hn::Vec<decltype(kWordFloats)> a[4];
    hn::Vec<decltype(kWordFloats)> b[4];
    hn::LoadInterleaved4(kWordFloats, plain, a[0], a[1], a[2], a[3]);
    if (kBits == 4)
      hn::LoadInterleaved4(kWordFloats, plain + 4 * kWordLanes, b[0], b[1], b[2], b[3]);
    for (int i = 0; i < kPerHalf; ++i, x += 2 * kWordLanes) {
      const auto scale = hn::Set(kWordFloats, 1.f / (1 << (i * kBits)));
      const auto low = kBits == 4 ? hn::ConcatEven(kWordFloats, b[i], a[i]) : a[i];
      const auto high = kBits == 4 ? hn::ConcatOdd(kWordFloats, b[i], a[i]) : a[2 + i % 2];
      hn::StoreU(hn::Mul(low, scale), kWordFloats, x);
      hn::StoreU(hn::Mul(high, scale), kWordFloats, x + kWordLanes);
    }
  }
}

// Adds the products of one run of each stream's codes, lane by lane.
template <int kBits, typename Ints = decltype(kInts)>
HWY_INLINE void AddRuns(const std::byte* const* rows, int64_t offset, const float* x, Vector* sums,
                        Ints ints = {}) {
  constexpr int kPerHalf = 16 / kBits;
  constexpr bool kJoinsHalves = hn::MaxLanes(Ints()) > kWordLanes;
  for (int64_t at = 0; at < kCodeRunBytes; at += 4 * kWordLanes, x += 2 * kPerHalf * kWordLanes) {
    hn::Vec<Ints> halves[kStreams];
    for (int j = 0; j < kStreams; ++j) {
      const auto* const codes = reinterpret_cast<const uint8_t*>(rows[j] + offset + at);
      if (at == 0) __builtin_prefetch(codes + ColumnStreams::kPrefetchBytes);
      const auto words =
          hn::BitCast(kWords, hn::LoadU(hn::Repartition<uint8_t, decltype(kWords)>(), codes));
      if constexpr (kJoinsHalves) {
        halves[j] = hn::Combine(ints, hn::ShiftRight<16>(words), words);
      } else {
        halves[j] = words;
      }
    }
    for (int half = 0; half < (kJoinsHalves ? 1 : 2); ++half) {
      for (int i = 0; i < kPerHalf; ++i) {
        const Vector values = LoadFloats(x + (2 * i + half) * kWordLanes);
        const auto mask = hn::Set(ints, ((1 << kBits) - 1) << (i * kBits));
        for (int j = 0; j < kStreams; ++j)
          sums[j] = hn::MulAdd(hn::ConvertTo(kFloats, hn::And(halves[j], mask)), values, sums[j]);
      }
      for (auto& words : halves) words = hn::ShiftRight<16>(words);
    }
  }
}

// Calls `visit(group, begin, end)` for each group, or part of one, within the product's depth.
template <typename Visit>
HWY_INLINE void ForEachGroup(const Gemm& gemm, int64_t first_group, Visit visit) {
  for (int64_t group = first_group, begin = 0; begin < gemm.k; ++group) {
    const int64_t end = std::min(gemm.k, (group + 1) * gemm.group - gemm.origin);
    visit(group, begin, end);
    begin = end;
  }
}

// Writes a row of a as AddRuns reads it, and for each group a vector whose lanes add up to the
// group's sum times `factor`. `x` has room for two rows.
template <int kBits>
void PrepareRow(const Gemm& gemm, int64_t row, float factor, float* x, float* sums) {
  float* const plain = x + gemm.k;
  Widen(gemm.a.dtype, gemm.a.Row(row), plain, gemm.k);
  Arrange<kBits>(plain, gemm.k, x);
  ForEachGroup(gemm, gemm.origin / gemm.group,
               [&](int64_t group, int64_t k, int64_t stop) HWY_ATTR {
                 Vector sum = Splat(0);
                 for (; k < stop; k += kLanes) sum = hn::Add(sum, LoadFloats(plain + k));
                 hn::Store(hn::Mul(sum, Splat(factor)), kFloats, sums + group * kLanes);
               });
}

// A row's sum over a group is scale * (codes . x - zero_point * sum x).
template <int kBits, bool kHasZeroPoints>
HWY_NOINLINE void DotCodes(const Gemm& gemm, int64_t begin, int64_t end) {
  constexpr int64_t kRun = kCodeRunBytes * 8 / kBits;
  const ColumnStreams streams(begin, end);
  Prefetch(gemm.scales.Row(begin), (end - begin) * gemm.scales.pitch);
  streams.Prefetch(gemm.b);
  const int64_t groups = gemm.scales.pitch / SizeOf(gemm.scales.dtype);
  const int64_t first_group = gemm.origin / gemm.group;
  float* const x = Workspace(2 * gemm.k + (kLanes + end - begin) * groups);
  float* const offsets = x + 2 * gemm.k;
  float* const scales = offsets + groups * kLanes;
  Widen(gemm.scales.dtype, gemm.scales.Row(begin), scales, (end - begin) * groups);
  for (int64_t row = 0; row < gemm.m; ++row) {
    PrepareRow<kBits>(gemm, row, kHasZeroPoints ? -1 : -(1 << (kBits - 1)), x, offsets);
    for (int64_t step = 0; step < streams.steps(); ++step) {
      const std::byte* codes[kStreams];
      const std::byte* zero_points[kStreams];
      const float* factors[kStreams];
      Vector totals[kStreams];
      for (int j = 0; j < kStreams; ++j) {
        const int64_t column = streams.Column(j, step);
        codes[j] = gemm.b.Row(column);
        if (kHasZeroPoints) zero_points[j] = gemm.zero_points.Row(column);
        factors[j] = scales + (column - begin) * groups;
        totals[j] = Splat(0);
      }
      ForEachGroup(gemm, first_group, [&](int64_t group, int64_t k, int64_t stop) HWY_ATTR {
        Vector sums[kStreams];
        for (int j = 0; j < kStreams; ++j) {
          sums[j] = LoadFloats(offsets + group * kLanes);
          if (kHasZeroPoints)
            sums[j] = hn::Mul(sums[j], Splat(static_cast<int>(zero_points[j][group])));
        }
        for (; k < stop; k += kRun) AddRuns<kBits>(codes, k * kBits >> 3, x + k, sums);
        for (int j = 0; j < kStreams; ++j)
          totals[j] = hn::MulAdd(sums[j], Splat(factors[j][group]), totals[j]);
      });
      float results[kStreams];
      hn::StoreU(SumEach(kFloats, totals[0], totals[1], totals[2], totals[3]), hn::Full128<float>(),
                 results);
      streams.Store(gemm, row, step, results);
    }
  }
}

void DotAnyCodes(const Gemm& gemm, int64_t begin, int64_t end) {
  if (gemm.zero_points.data == nullptr)
    return (gemm.bits == 4 ? DotCodes<4, false> : DotCodes<8, false>)(gemm, begin, end);
  (gemm.bits == 4 ? DotCodes<4, true> : DotCodes<8, true>)(gemm, begin, end);
}

}  // namespace
}  // namespace npukit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace npukit::sim {

HWY_EXPORT(DotAnyCodes);

bool HasWholeCodeRuns(const Gemm& gemm) {
  if (gemm.bits == 0 || gemm.code_values != nullptr) return false;
  const int64_t run = kCodeRunBytes * 8 / gemm.bits;
  return gemm.k % run == 0 && gemm.group % run == 0 && gemm.origin % run == 0;
}

void MultiplyCodes(const Gemm& gemm, int64_t begin, int64_t end) {
  HWY_DYNAMIC_DISPATCH(DotAnyCodes)(gemm, begin, end);
}

}  // namespace npukit::sim
#endif
