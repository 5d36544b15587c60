#include "simulator/codegen/ops/online_softmax.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "simulator/execution/operation.h"

namespace npukit::sim {

namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

void RunSoftmaxStep(const VectorRow& row) {
  const auto [begin, end] = row.operation.SpanOf(row.index, row.count);
  std::fill(row.out, row.out + begin, 0.f);
  std::fill(row.out + end, row.out + row.count, 0.f);
  if (begin == end) return;
  float* const scores = row.out + begin;
  const int64_t count = end - begin;
  if (row.command.softcap > 0) {
    ScaleShift(scores, row.command.scale / row.command.softcap, kNoShift, scores, count);
    row.functions.Tanh(scores, scores, count);
  }
  // A positive scale keeps the order of the scores, so it can wait for the exponentials' pass.
  float scale = row.command.softcap > 0 ? row.command.softcap : row.command.scale;
  const bool biased = row.operation.tiles[3].data != nullptr;
  if (biased || scale <= 0) ScaleShift(scores, std::exchange(scale, 1), kNoShift, scores, count);
  if (biased)
    Combine(Arithmetic::kAdd, scores, row.Read(3, row.index, row.spare) + begin, scores, count);

  float* const statistics = row.operation.tiles[1].Floats(row.index);
  const float before = statistics[kSeen] != 0 ? statistics[kMaximum] : -kInfinity;
  const float maximum = std::max(before, Maximum(scores, count) * scale);
  if (statistics[kSeen] != 0 && maximum != before) {
    // This exponential is never approximated, since its error would compound from step to step.
    const float shrink = std::exp(before - maximum);
    float* const sums = row.operation.tiles[2].Floats(row.index);
    ScaleShift(sums, shrink, kNoShift, sums, row.operation.arguments.depth);
    statistics[kTotal] *= shrink;
  }
  // Scores of minus infinity weigh nothing, as long as a later one is finite.
  statistics[kTotal] +=
      row.functions.ExpAndSum(scores, scale, maximum == -kInfinity ? 0 : maximum, scores, count);
  statistics[kMaximum] = maximum;
  statistics[kSeen] = 1;
}

InstructionMix SoftmaxStepCost(const Command& command) {
  const int capped = command.softcap > 0 ? 1 : 0;
  return {.arithmetic = 1 + command.has(3) + command.has(kSpansTile) + capped,
          .transcendental = 1 + capped,
          .reduce = 2};
}

void RunSoftmaxEnd(const VectorRow& row) {
  const float* statistics = row.operation.tiles[1].Floats(row.index);
  if (statistics[kSeen] == 0) return;
  float total = statistics[kTotal];
  if (row.command.has(2))
    total +=
        std::exp(*row.Read(2, row.index % row.command.group, row.spare, 1) - statistics[kMaximum]);
  ScaleShift(row.out, 1 / total, kNoShift, row.out, row.count);
}

void RunSoftmaxMerge(const VectorRow& row) {
  float* const own = row.operation.tiles[1].Floats(row.index);
  const float* const other = row.operation.tiles[3].Floats(row.index);
  const float* const other_sums = row.operation.tiles[2].Floats(row.index);
  if (other[kSeen] == 0) return;
  if (own[kSeen] == 0) {
    std::copy_n(other, kStatistics, own);
    std::copy_n(other_sums, row.count, row.out);
    return;
  }
  const float maximum = std::max(own[kMaximum], other[kMaximum]);
  // Both maxima may be minus infinity, whose difference is a NaN.
  const auto shrink = [&](float from) { return from == maximum ? 1 : std::exp(from - maximum); };
  const float own_share = shrink(own[kMaximum]);
  const float other_share = shrink(other[kMaximum]);
  ScaleShift(row.out, own_share, kNoShift, row.out, row.count);
  ScaleShift(other_sums, other_share, kNoShift, row.spare, row.count);
  Combine(Arithmetic::kAdd, row.out, row.spare, row.out, row.count);
  own[kTotal] = own[kTotal] * own_share + other[kTotal] * other_share;
  own[kMaximum] = maximum;
}

}  // namespace

namespace routines {

constexpr VectorRoutine kSoftmaxStep("softmax_step", SoftmaxStepCost, RunSoftmaxStep,
                                     {.written = 3});
constexpr VectorRoutine kSoftmaxMerge("softmax_merge", Fixed<InstructionMix{.arithmetic = 2}>,
                                      RunSoftmaxMerge, {.written = 2});
constexpr VectorRoutine kSoftmaxEnd("softmax_end", Fixed<InstructionMix{.arithmetic = 1}>,
                                    RunSoftmaxEnd);

}  // namespace routines

}  // namespace npukit::sim
