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

using Result = OpDefinition::Result;

// Judges one result, which comes about as `kind` says. `arithmetic` is for one that is computed.
Judgement JudgeResult(std::string_view what, Result kind, const Tensor& actual, const Tensor& exact,
                      const std::vector<double>& arithmetic) {
  const bool computes = kind == Result::kRounded;
  const bool rounds_only = kind == Result::kConverted;
  if (!computes && std::ranges::equal(actual.bytes(), exact.bytes())) return {};
  const TensorType& type = actual.type();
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
        count, what, ToString(IndexOf(worst, type.shape)), got[worst], want[worst],
        computes ? absl::StrFormat("the bound is %.3g", compare(worst).bound)
                 : "they must be the same");
  }
  return judgement;
}

}  // namespace

absl::StatusOr<Judgement> JudgeOp(const Plugin& reference, const OpProblem& problem,
                                  const TensorMap& actual) {
  const OpDefinition& definition = DefinitionOf(problem.op);
  // A state rounds what is written to it.
  const Result kind = definition.updates_state ? Result::kConverted : definition.result;
  OpProblem unrounded = problem;
  if (kind == Result::kRounded) unrounded.result = DType::kF32;
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap exact, Solve(reference, unrounded));
  for (const auto& [name, wanted] : exact) {
    const bool rounded = kind == Result::kRounded && name == kFirstResult;
    const TensorType type{rounded ? problem.result : wanted.dtype(), wanted.shape()};
    const TensorType found = actual.contains(name) ? actual.at(name).type() : Tensor().type();
    if (found != type)
      return Judgement{absl::StrCat("the result is ", ToString(found), ", not ", ToString(type))};
  }
  std::vector<double> arithmetic;
  if (kind == Result::kRounded) {
    NPUKIT_ASSIGN_OR_RETURN(arithmetic,
                            ArithmeticBounds(reference, problem, exact.at(kFirstResult)));
  }
  Judgement first = JudgeResult(definition.name, kind, actual.at(kFirstResult),
                                exact.at(kFirstResult), arithmetic);
  if (!first.passed()) return first;
  for (const FurtherResult& result : definition.further_results) {
    const std::string name(result.name);
    Judgement further = JudgeResult(absl::StrCat("the ", name, " of ", definition.name),
                                    Result::kMoved, actual.at(name), exact.at(name), {});
    if (!further.passed()) return further;
  }
  return first;
}

}  // namespace npukit::conformance
