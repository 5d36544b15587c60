#include "simulator/kernels/code_dots.h"

#include <algorithm>
#include <vector>

#include "simulator/kernels/rows.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/kernels/code_dots.cc"
#include "hwy/foreach_target.h"  // NOLINT(misc-header-include-cycle)
#include "hwy/highway.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace npukit::sim::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Each lane takes a word of codes and peels them off one by one.
constexpr hn::CappedTag<float, kCodeRunBytes / 4> kFloats;
constexpr hn::RebindToSigned<decltype(kFloats)> kWords;
constexpr int64_t kLanes = hn::MaxLanes(kFloats);
using Vector = hn::Vec<decltype(kFloats)>;

// `x` is in the order in which the lanes meet their codes.
template <int kBits>
HWY_INLINE Vector GroupDot(const std::byte* codes, const float* x, int64_t count, Vector zero) {
  constexpr int kPerWord = 32 / kBits;
  const auto mask = hn::Set(kWords, (1 << kBits) - 1);
  Vector sums[4] = {hn::Zero(kFloats), hn::Zero(kFloats), hn::Zero(kFloats), hn::Zero(kFloats)};
  for (const float* end = x + count; x != end; codes += 4 * kLanes) {
    __builtin_prefetch(codes + 2048);
    auto words = hn::LoadU(kWords, reinterpret_cast<const int32_t*>(codes));
    for (int i = 0; i < kPerWord; ++i, x += kLanes, words = hn::ShiftRight<kBits>(words)) {
      const Vector weights = hn::Sub(hn::ConvertTo(kFloats, hn::And(words, mask)), zero);
      sums[i % 4] = hn::MulAdd(weights, hn::LoadU(kFloats, x), sums[i % 4]);
    }
  }
  return hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]));
}

template <int kBits>
void DotCodes(const Gemm& gemm, int64_t begin, int64_t end) {
  constexpr int64_t kPerWord = 32 / kBits;
  const int64_t groups = gemm.scales.pitch / SizeOf(gemm.scales.dtype);
  thread_local std::vector<float> storage;
  storage.resize(std::max<size_t>(storage.size(), (gemm.m + 1) * gemm.k + (end - begin) * groups));
  float* const x = storage.data();
  float* const plain = x + gemm.m * gemm.k;
  float* const scales = plain + gemm.k;
  Widen(gemm.scales.dtype, gemm.scales.Row(begin), scales, (end - begin) * groups);
  for (int64_t row = 0; row < gemm.m; ++row) {
    Widen(gemm.a.dtype, gemm.a.Row(row), plain, gemm.k);
    for (int64_t k = 0; k < gemm.k; k += kPerWord * kLanes) {
      for (int64_t i = 0; i < kPerWord * kLanes; ++i) {
        x[row * gemm.k + k + i] = plain[k + i % kLanes * kPerWord + i / kLanes];
      }
    }
  }
  const int64_t first_group = gemm.origin / gemm.group;
  for (int64_t column = begin; column < end; ++column) {
    const std::byte* zeros =
        gemm.zero_points.data == nullptr ? nullptr : gemm.zero_points.Row(column);
    for (int64_t row = 0; row < gemm.m; ++row) {
      Vector total = hn::Zero(kFloats);
      for (int64_t k = 0, group = first_group; k < gemm.k; ++group) {
        const int64_t count = std::min(gemm.k, (group + 1) * gemm.group - gemm.origin) - k;
        const float zero = zeros == nullptr ? 1 << (kBits - 1) : static_cast<int>(zeros[group]);
        const Vector sum = GroupDot<kBits>(gemm.b.Row(column) + k / (8 / kBits),
                                           x + row * gemm.k + k, count, hn::Set(kFloats, zero));
        total = hn::MulAdd(sum, hn::Set(kFloats, scales[(column - begin) * groups + group]), total);
        k += count;
      }
      float& c = gemm.c.Floats(row)[column];
      c = (gemm.accumulate ? c : 0) + hn::ReduceSum(kFloats, total);
    }
  }
}

void DotAnyCodes(const Gemm& gemm, int64_t begin, int64_t end) {
  (gemm.bits == 4 ? DotCodes<4> : DotCodes<8>)(gemm, begin, end);
}

}  // namespace
}  // namespace npukit::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace npukit::sim {

HWY_EXPORT(DotAnyCodes);

bool HasWholeCodeRuns(const Gemm& gemm) {
  if (gemm.bits == 0) return false;
  const int64_t run = kCodeRunBytes * 8 / gemm.bits;
  return gemm.k % run == 0 && gemm.group % run == 0 && gemm.origin % run == 0;
}

void MultiplyCodes(const Gemm& gemm, int64_t begin, int64_t end) {
  HWY_DYNAMIC_DISPATCH(DotAnyCodes)(gemm, begin, end);
}

}  // namespace npukit::sim
#endif
