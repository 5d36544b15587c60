#include "simulator/kernels/code_dots.h"

#include <algorithm>
#include <span>
#include <vector>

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
static_assert(kLanes <= 16);
constexpr hn::RebindToSigned<Floats> kInts;
constexpr hn::CappedTag<float, 8> kWordFloats;
constexpr hn::RebindToSigned<decltype(kWordFloats)> kWords;
constexpr hn::Repartition<uint8_t, decltype(kWords)> kBytes;
constexpr int64_t kWordLanes = hn::MaxLanes(kWords);

enum class Codes : uint8_t { kUint4, kUint8, kE2m1, kE4m3 };

template <Codes kCodes>
struct Format {
  static constexpr int kBits = kCodes == Codes::kUint4 || kCodes == Codes::kE2m1 ? 4 : 8;
  static constexpr int kPerHalf = 16 / kBits;

  // The codes in a vector of words.
  static constexpr int64_t kRun = 2 * kPerHalf * kWordLanes;

  // A weight is its scale, times this, times the unpacked code less the zero point.
  static constexpr float kUnit = kCodes == Codes::kE2m1   ? 0.5f
                                 : kCodes == Codes::kE4m3 ? kE4m3Factor
                                                          : 1;
  static constexpr int kZeroPoint = kCodes == Codes::kE2m1 ? kE2m1ZeroPoint : 1 << (kBits - 1);

  // Code i of a half is masked where it lies, and not shifted down. E2M1 first becomes two vectors
  // of bytes.
  static constexpr int Shift(int i) { return kCodes == Codes::kE2m1 ? i / 2 * 8 : i * kBits; }
};

// Orders a run of x as the lanes meet their codes, and divides each element by the power of two
// that its code has. Gives the sum of the elements that each lane meets.
template <Codes kCodes>
HWY_INLINE Vector Arrange(const float* plain, float* x) {
  using F = Format<kCodes>;
  hn::Vec<decltype(kWordFloats)> a[4];
  hn::Vec<decltype(kWordFloats)> b[4];
  hn::LoadInterleaved4(kWordFloats, plain, a[0], a[1], a[2], a[3]);
  if (F::kBits == 4)
    hn::LoadInterleaved4(kWordFloats, plain + 4 * kWordLanes, b[0], b[1], b[2], b[3]);
  auto sum = hn::Zero(kWordFloats);
  for (int i = 0; i < F::kPerHalf; ++i, x += 2 * kWordLanes) {
    const auto scale = hn::Set(kWordFloats, 1.f / (1 << F::Shift(i)));
    const auto low = F::kBits == 4 ? hn::ConcatEven(kWordFloats, b[i], a[i]) : a[i];
    const auto high = F::kBits == 4 ? hn::ConcatOdd(kWordFloats, b[i], a[i]) : a[2 + i % 2];
    hn::StoreU(hn::Mul(low, scale), kWordFloats, x);
    hn::StoreU(hn::Mul(high, scale), kWordFloats, x + kWordLanes);
    sum = hn::Add(sum, hn::Add(low, high));
  }
  return hn::ZeroExtendResizeBitCast(kFloats, kWordFloats, sum);
}

template <typename Ints = decltype(kInts)>
HWY_INLINE hn::Vec<Ints> Halves(hn::Vec<decltype(kBytes)> bytes, Ints ints = {}) {
  const auto words = hn::BitCast(kWords, bytes);
  if constexpr (hn::MaxLanes(Ints()) > kWordLanes) {
    return hn::Combine(ints, hn::ShiftRight<16>(words), words);
  } else {
    return words;
  }
}

// Adds the products of the run at `k` of each stream's codes, lane by lane.
template <Codes kCodes>
HWY_INLINE void AddRuns(const std::byte* const* rows, int64_t k, const float* x, Vector* sums) {
  using F = Format<kCodes>;
  const int64_t offset = k >> (F::kBits == 4 ? 1 : 0);
  x += k;
  HWY_UNROLL(4)
  for (int j = 0; j < kStreams; ++j) {
    const std::byte* const codes = rows[j] + offset;
    __builtin_prefetch(codes + ColumnStreams::kPrefetchBytes);
    if constexpr (kCodes == Codes::kE4m3) {
      for (int at = 0; at < F::kRun; at += 2 * kLanes) {
        const hn::Vec2<Floats> both = LoadE4m3(codes + at);
        sums[j] = hn::MulAdd(hn::Get2<1>(both), LoadFloats(x + at + kLanes),
                             hn::MulAdd(hn::Get2<0>(both), LoadFloats(x + at), sums[j]));
      }
    }
  }
  if constexpr (kCodes == Codes::kE4m3) return;
  constexpr int kParts = kCodes == Codes::kE2m1 ? 2 : 1;
  HWY_UNROLL(2)
  for (int part = 0; part < kParts; ++part) {
    hn::Vec<decltype(kInts)> halves[kStreams];
    HWY_UNROLL(4)
    for (int j = 0; j < kStreams; ++j) {
      auto bytes = hn::LoadU(kBytes, reinterpret_cast<const uint8_t*>(rows[j] + offset));
      if constexpr (kCodes == Codes::kE2m1)
        bytes = E2m1AsIntegers(
            kBytes, part == 0 ? hn::And(bytes, hn::Set(kBytes, 15)) : hn::ShiftRight<4>(bytes));
      halves[j] = Halves(bytes);
    }
    HWY_UNROLL(2)
    for (int half = 0; half < 2 * kWordLanes / kLanes; ++half) {
      HWY_UNROLL(4)
      for (int i = part; i < F::kPerHalf; i += kParts) {
        const Vector values = LoadFloats(x + (2 * i + half) * kWordLanes);
        const auto mask = hn::Set(kInts, ((1 << (F::kBits * kParts)) - 1) << F::Shift(i));
        HWY_UNROLL(4)
        for (int j = 0; j < kStreams; ++j)
          sums[j] = hn::MulAdd(hn::ConvertTo(kFloats, hn::And(halves[j], mask)), values, sums[j]);
      }
      for (auto& words : halves) words = hn::ShiftRight<16>(words);
    }
  }
}

// The depth is cut into segments, and the scales are applied once to each. A segment is a group of
// whole runs or else one run, whose lanes then choose among four neighbouring groups.
struct Segment {
  int64_t end;
  int64_t group;

  // For each lane, the bytes of its own among four floats.
  int32_t choice[kLanes];

  // For each lane, minus the sum of the elements of x that it meets.
  float offsets[kLanes];
};

template <Codes kCodes, bool kSplitsRuns>
std::span<Segment> Cut(const Gemm& gemm) {
  using F = Format<kCodes>;
  thread_local std::vector<Segment> segments;
  segments.resize(std::max<size_t>(segments.size(), gemm.k / F::kRun));
  size_t count = 0;
  int64_t group = gemm.origin / gemm.group;
  for (int64_t k = 0; k < gemm.k; k = segments[count++].end) {
    Segment& segment = segments[count];
    const auto group_end = [&] { return (group + 1) * gemm.group - gemm.origin; };
    if (k == group_end()) ++group;
    segment.group = group;
    segment.end = kSplitsRuns ? k + F::kRun : std::min(gemm.k, group_end());
    for (int word = 0; kSplitsRuns && word < kWordLanes; ++word) {
      if (k + word * 2 * F::kPerHalf == group_end()) ++group;
      segment.choice[word] = segment.choice[kLanes - kWordLanes + word] =
          0x03020100 + 0x04040404 * (group - segment.group);
    }
  }
  return {segments.data(), count};
}

// `x` has room for two rows.
template <Codes kCodes>
void PrepareRow(const Gemm& gemm, int64_t row, float factor, float* x,
                std::span<Segment> segments) {
  float* const plain = kCodes == Codes::kE4m3 ? x : x + gemm.k;
  Widen(gemm.a.dtype, gemm.a.Row(row), plain, gemm.k);
  int64_t k = 0;
  for (Segment& segment : segments) {
    Vector sum = Splat(0);
    for (; kCodes != Codes::kE4m3 && k < segment.end; k += Format<kCodes>::kRun)
      sum = hn::Sub(sum, Arrange<kCodes>(plain + k, x + k));
    hn::StoreU(hn::Mul(sum, Splat(factor)), kFloats, segment.offsets);
  }
}

// Of a row's scales or zero points, the one for each lane.
template <bool kSplitsRuns>
HWY_INLINE Vector ForLanes(const float* row, const Segment& segment) {
  if (!kSplitsRuns) return Splat(row[segment.group]);
  const auto four = hn::BitCast(kInts, hn::LoadDup128(kFloats, row + segment.group));
  return hn::BitCast(kFloats, hn::TableLookupBytes(four, hn::LoadU(kInts, segment.choice)));
}

// A row's sum over a group is scale * (codes . x - zero_point * sum x).
template <Codes kCodes, bool kSplitsRuns, bool kHasZeroPoints>
HWY_NOINLINE void DotCodes(const Gemm& gemm, int64_t begin, int64_t end) {
  using F = Format<kCodes>;
  const ColumnStreams streams(begin, end);
  const int64_t groups = gemm.scales.pitch / SizeOf(gemm.scales.dtype);
  const int64_t first_row = gemm.ScaleRow(begin);
  const int64_t count = (gemm.ScaleRow(end - 1) + 1 - first_row) * groups;
  const int64_t scale_bytes = count * SizeOf(gemm.scales.dtype);
  Prefetch(gemm.scales.Row(first_row), scale_bytes);
  if (kHasZeroPoints) Prefetch(gemm.zero_points.Row(first_row), count);
  streams.Prefetch(gemm.b);
  float* const x = Workspace(2 * gemm.k + 2 * count + 4);
  float* const scales = x + 2 * gemm.k;
  const std::span<Segment> segments = Cut<kCodes, kSplitsRuns>(gemm);
  for (int64_t row = 0; row < gemm.m; ++row) {
    PrepareRow<kCodes>(gemm, row, kHasZeroPoints ? 1 : F::kZeroPoint, x, segments);
    if (row == 0) Widen(gemm.scales.dtype, gemm.scales.Row(first_row), scales, count);
    if (row == 0 && kHasZeroPoints)
      Widen(DType::kU8, gemm.zero_points.Row(first_row), scales + count, count);
    for (int64_t step = 0; step < streams.steps(); ++step) {
      // A core's next tile usually starts with the rows after this one's.
      if (const int64_t next = end + step * kStreams; groups > 2 && gemm.block_rows == 1) {
        Prefetch(gemm.scales.Row(next), kStreams * gemm.scales.pitch);
        if (kHasZeroPoints) Prefetch(gemm.zero_points.Row(next), kStreams * groups);
      }
      const std::byte* codes[kStreams];
      const float* factors[kStreams];
      Vector totals[kStreams];
      for (int j = 0; j < kStreams; ++j) {
        const int64_t column = streams.Column(j, step);
        codes[j] = gemm.b.Row(column);
        factors[j] = scales + (gemm.ScaleRow(column) - first_row) * groups;
        totals[j] = Splat(0);
      }
      int64_t k = 0;
      for (const Segment& segment : segments) {
        Vector sums[kStreams];
        for (int j = 0; j < kStreams; ++j) {
          sums[j] = LoadFloats(segment.offsets);
          if (kHasZeroPoints)
            sums[j] = hn::Mul(sums[j], ForLanes<kSplitsRuns>(factors[j] + count, segment));
        }
        do {
          AddRuns<kCodes>(codes, k, x, sums);
          k += F::kRun;
        } while (!kSplitsRuns && k < segment.end);
        for (int j = 0; j < kStreams; ++j)
          totals[j] = hn::MulAdd(sums[j], ForLanes<kSplitsRuns>(factors[j], segment), totals[j]);
      }
      const hn::Full128<float> quad;
      float results[kStreams];
      hn::StoreU(hn::Mul(SumEach(kFloats, totals[0], totals[1], totals[2], totals[3]),
                         hn::Set(quad, F::kUnit)),
                 quad, results);
      streams.Store(gemm, row, step, results);
    }
  }
}

template <Codes kCodes, bool kHasZeroPoints = false>
bool DotFormat(const Gemm& gemm, int64_t begin, int64_t end) {
  constexpr int64_t kRun = Format<kCodes>::kRun;
  if (gemm.k % kRun != 0) return false;
  if (gemm.group % kRun == 0 && gemm.origin % kRun == 0) {
    DotCodes<kCodes, false, kHasZeroPoints>(gemm, begin, end);
    return true;
  }
  if constexpr (Format<kCodes>::kBits == 4) {
    // So no word has two groups, and no run has more than four.
    if (gemm.group % 8 != 0 || gemm.group < 16 || gemm.origin % 16 != 0) return false;
    DotCodes<kCodes, true, kHasZeroPoints>(gemm, begin, end);
    return true;
  }
  return false;
}

bool DotAnyCodes(const Gemm& gemm, int64_t begin, int64_t end) {
  using enum Codes;
  if (gemm.has_e2m1()) return DotFormat<kE2m1>(gemm, begin, end);
  if (gemm.has_e4m3())
    return kConvertsInLanes<hwy::float16_t> && DotFormat<kE4m3>(gemm, begin, end);
  if (gemm.code_values != nullptr) return false;
  if (gemm.zero_points.data == nullptr)
    return (gemm.bits == 4 ? DotFormat<kUint4> : DotFormat<kUint8>)(gemm, begin, end);
  return (gemm.bits == 4 ? DotFormat<kUint4, true> : DotFormat<kUint8, true>)(gemm, begin, end);
}

}  // namespace
}  // namespace npukit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace npukit::sim {

HWY_EXPORT(DotAnyCodes);

bool MultiplyCodes(const Gemm& gemm, int64_t begin, int64_t end) {
  return gemm.bits != 0 && HWY_DYNAMIC_DISPATCH(DotAnyCodes)(gemm, begin, end);
}

}  // namespace npukit::sim
#endif
