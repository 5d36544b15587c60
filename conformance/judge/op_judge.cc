#include "conformance/judge/op_judge.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "absl/strings/str_format.h"
#include "conformance/judge/bounds.h"
#include "sdk/base/status.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int64_t kMaxPositions = 32;

// Below this, f32 and bf16 values may be flushed to zero.
constexpr double kSmallestNormal = 0x1p-126;

struct Comparison {
  double error = 0;
  double bound = 0;

  double ratio() const { return error == 0 ? 0 : error / bound; }
};

float RoundTo(DType dtype, float value) {
  if (dtype == DType::kBF16) return BF16ToFloat(FloatToBF16(value));
  return dtype == DType::kF16 ? F16ToFloat(FloatToF16(value)) : value;
}

bool SameValue(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

Comparison CompareRounded(double actual, double expected) {
  if (SameValue(actual, expected) || (actual == 0 && std::abs(expected) < kSmallestNormal))
    return {};
  return {.error = std::isnan(actual - expected) ? kInfinity : std::abs(actual - expected)};
}

Comparison CompareComputed(double actual, double exact, double arithmetic, DType dtype) {
  if (!std::isfinite(exact)) return CompareRounded(actual, exact);
  // The reference hands over `exact` as f32, which is one more rounding.
  const double slack = (std::isfinite(arithmetic) ? arithmetic : 0) +
                       HalfUlp(std::abs(exact), DType::kF32) + kSmallestNormal;
  const double bound = slack + HalfUlp(std::abs(exact) + slack, dtype);
  if (std::isfinite(actual)) return {std::abs(actual - exact), bound};
  const bool overflows = RoundTo(dtype, exact + std::copysign(slack, exact)) == actual;
  return {overflows ? 0 : kInfinity, bound};
}

Shape IndexOf(int64_t element, const Shape& shape) {
  Shape index(shape.size());
  for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    index[axis] = element % shape[axis];
    element /= shape[axis];
  }
  return index;
}

}  // namespace

absl::StatusOr<Judgement> JudgeOp(const Plugin& reference, const OpProblem& problem,
                                  const Tensor& actual) {
  const bool rounds_only = problem.op == Op::kCast || problem.op == Op::kKvWrite;
  const bool computes =
      !rounds_only && DefinitionOf(problem.op).result == OpDefinition::Result::kRounded;
  OpProblem unrounded = problem;
  if (computes) unrounded.result = DType::kF32;
  NPUKIT_ASSIGN_OR_RETURN(const Tensor exact, Solve(reference, unrounded));
  const TensorType type{computes ? problem.result : exact.dtype(), exact.shape()};
  if (actual.type() != type) {
    return Judgement{
        absl::StrCat("the result is ", ToString(actual.type()), ", not ", ToString(type))};
  }
  if (!computes && std::ranges::equal(actual.bytes(), exact.bytes())) return Judgement{};
  std::vector<double> arithmetic;
  if (computes) {
    NPUKIT_ASSIGN_OR_RETURN(arithmetic, ArithmeticBounds(reference, problem, exact));
  }

  const std::vector<float> got = actual.ToFloats();
  const std::vector<float> want = exact.ToFloats();
  const int64_t count = type.elements();
  const int64_t width = SizeOf(type.dtype);
  const auto compare = [&](int64_t i) -> Comparison {
    if (computes) return CompareComputed(got[i], want[i], arithmetic[i], type.dtype);
    if (rounds_only) return CompareRounded(got[i], want[i]);
    const bool same =
        std::memcmp(&actual.bytes()[i * width], &exact.bytes()[i * width], width) == 0;
    return {.error = same ? 0 : kInfinity};
  };
  std::vector<Comparison> stretches(std::min(count, kMaxPositions));
  Judgement judgement;
  int64_t outside = 0;
  int64_t worst = 0;
  for (int64_t i = 0; i < count; ++i) {
    const Comparison comparison = compare(i);
    Comparison& stretch = stretches[i * stretches.size() / count];
    if (comparison.ratio() >= stretch.ratio()) stretch = comparison;
    outside += comparison.ratio() > 1;
    if (comparison.ratio() > judgement.ratio) {
      judgement.ratio = comparison.ratio();
      worst = i;
    }
  }
  for (const Comparison& stretch : stretches) {
    if (!computes) break;
    judgement.errors.push_back(stretch.error);
    judgement.bounds.push_back(stretch.bound);
  }
  if (outside > 0) {
    judgement.failure = absl::StrFormat(
        "%d of %d elements of %s are wrong; %s is %.9g, the reference has %.9g, and %s", outside,
        count, NameOf(problem.op), ToString(IndexOf(worst, type.shape)), got[worst], want[worst],
        computes ? absl::StrFormat("the bound is %.3g", compare(worst).bound)
                 : "they must be the same");
  }
  return judgement;
}

}  // namespace npukit::conformance
