#include "conformance/judge/op_judge.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "absl/strings/str_format.h"
#include "conformance/judge/bounds.h"
#include "sdk/base/status.h"
#include "sdk/ir/ops.h"
#include "sdk/tensor/layout.h"

namespace npukit::conformance {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int64_t kMaxPositions = 32;

// Below this, f32 and bf16 values may be flushed to zero.
constexpr double kSmallestNormal = 0x1p-126;

// What flushing subnormal operands and their products can add up to.
constexpr double kFlushed = 0x1p-110;

constexpr int64_t kSampleElements = 1024;
constexpr std::string_view kSampleSuffix = ".sample";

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

Comparison CompareComputed(double actual, double exact, double arithmetic, DType dtype,
                           const Rules& rules) {
  if (arithmetic == kUnspecified) return {};
  if (!std::isfinite(exact) && (std::isnan(exact) || rules.numerics.rounding == Rounding::kNearest))
    return CompareRounded(actual, exact);
  if (!std::isfinite(exact))
    return actual == rules.numerics.Stored(std::copysign(1e300, exact), dtype)
               ? Comparison()
               : CompareRounded(actual, exact);
  // The reference hands over `exact` as f32, which is one more rounding.
  const double slack = (std::isfinite(arithmetic) ? arithmetic : 0) +
                       HalfUlp(std::abs(exact), DType::kF32) + kSmallestNormal;
  const double bound =
      slack + std::max(StorageError(rules, std::abs(exact) + slack, dtype),
                       StorageError(rules, std::max(0.0, std::abs(exact) - slack), dtype));
  const double farthest = exact + std::copysign(slack, exact);
  if (std::isfinite(actual) && std::abs(actual - exact) <= bound)
    return {std::abs(actual - exact), bound};
  // A device that truncates gives the largest value for what lies past it.
  const bool overflows =
      std::isinf(RoundTo(dtype, farthest)) || std::isinf(rules.numerics.Stored(farthest, dtype));
  if (overflows && (actual == std::copysign(kInfinity, exact) ||
                    actual == rules.numerics.Stored(farthest, dtype)))
    return {0, bound};
  return {std::isfinite(actual) ? std::abs(actual - exact) : kInfinity, bound};
}

// The distance between the elements of a sample. It is a prime, so that they fall in all columns.
int64_t SampleStride(int64_t elements) {
  if (elements <= 2 * kSampleElements) return 1;
  for (int64_t stride = elements / kSampleElements + 1;; ++stride) {
    bool prime = true;
    for (int64_t factor = 2; factor * factor <= stride; ++factor) prime &= stride % factor != 0;
    if (prime && elements % stride != 0) return stride;
  }
}

// It ends with the last element.
Tensor SampleOf(const Tensor& whole) {
  const int64_t stride = SampleStride(whole.elements());
  const int64_t first = (whole.elements() - 1) % stride;
  const int64_t count = (whole.elements() - 1) / stride + 1;
  const Tensor flat = whole.Reshaped({whole.elements()});
  const Tensor rows =
      Pad(flat.Rows(first, whole.elements() - first), 0, 0, stride - 1).Reshaped({count, stride});
  return Slice(rows, 1, 0, 1).Reshaped({count});
}

bool IsStoredAsDeclared(DType dtype) { return IsFloat(dtype) && !IsFloat8(dtype); }

// Changes the float operands that `change` has something to say about.
template <typename Change>
OpProblem WithOperands(OpProblem problem, Change change) {
  for (Operand& operand : problem.operands) {
    const DType dtype = operand.value.dtype();
    if (!operand.present() || !IsStoredAsDeclared(dtype)) continue;
    std::vector<float> values = operand.value.ToFloats();
    bool changed = false;
    for (float& value : values) {
      const float old = std::exchange(value, change(value, dtype));
      changed |= !SameValue(old, value);
    }
    if (changed) operand.value = Tensor::FromFloats(operand.value.shape(), values).As(dtype);
  }
  return problem;
}

OpProblem AsStored(const OpProblem& problem, const Numerics& numerics) {
  if (numerics.StoresExactly(DType::kF32) && numerics.StoresExactly(DType::kF16)) return problem;
  return WithOperands(problem, [&](float x, DType dtype) { return numerics.Stored(x, dtype); });
}

bool ShareOperands(const OpProblem& a, const OpProblem& b) {
  const auto data = [](const Operand& operand) { return operand.value.bytes().data(); };
  return std::ranges::equal(a.operands, b.operands, {}, data, data);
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
                      const Values& arithmetic, const Rules& rules) {
  const bool computes = kind == Result::kRounded;
  const bool rounds_only = kind == Result::kConverted;
  if (!computes && std::ranges::equal(actual.bytes(), exact.bytes())) return {};
  const TensorType& type = actual.type();
  const std::vector<float> got = actual.ToFloats();
  const std::vector<float> want = exact.ToFloats();
  const int64_t count = type.elements();
  const int64_t width = SizeOf(type.dtype);
  const auto compare = [&](int64_t i) -> Comparison {
    if (computes) return CompareComputed(got[i], want[i], arithmetic[i], type.dtype, rules);
    if (rounds_only) return CompareRounded(got[i], want[i]);
    const bool same =
        std::memcmp(&actual.bytes()[i * width], &exact.bytes()[i * width], width) == 0;
    return {.error = same ? 0 : kInfinity};
  };
  std::vector<Comparison> stretches(std::min(count, kMaxPositions));
  Judgement judgement;
  int64_t outside = 0;
  int64_t worst = 0;
  double squared_error = 0;
  double squared_length = 0;
  double largest_error = 0;
  for (int64_t i = 0; i < count; ++i) {
    const Comparison comparison = compare(i);
    Comparison& stretch = stretches[i * stretches.size() / count];
    if (comparison.ratio() >= stretch.ratio()) stretch = comparison;
    squared_error += comparison.error * comparison.error;
    squared_length += std::isfinite(want[i]) ? double{want[i]} * want[i] : 0;
    largest_error = std::max(largest_error, comparison.error);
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
    judgement.relative_error = std::sqrt(squared_error / squared_length);
    judgement.largest_error = largest_error / std::sqrt(squared_length / count);
    judgement.failure = absl::StrFormat(
        "%d of %d elements of %s are wrong; %s is %.9g, the reference has %.9g, and %s", outside,
        count, what, ToString(IndexOf(worst, type.shape)), got[worst], want[worst],
        computes ? absl::StrFormat("the bound is %.3g", compare(worst).bound)
                 : "they must be the same");
  }
  return judgement;
}

// `flushed` is added to every bound.
absl::StatusOr<Judgement> JudgeAgainst(const Plugin& reference, const OpProblem& problem,
                                       const TensorMap& actual, const Rules& rules,
                                       double flushed) {
  const OpDefinition& definition = DefinitionOf(problem.op);
  // A state rounds what is moved into it.
  const bool stores = definition.updates_state && definition.result == Result::kMoved;
  const Result first_kind = stores ? Result::kConverted : definition.result;
  OpProblem unrounded = problem;
  if (first_kind == Result::kRounded) unrounded.result = DType::kF32;
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap results, Solve(reference, unrounded));
  std::vector<std::pair<std::string, Result>> kinds = {{kFirstResult, first_kind}};
  for (const FurtherResult& result : definition.further_results)
    kinds.emplace_back(result.name, result.computed ? Result::kRounded : Result::kMoved);
  Judgement first;
  for (auto& [name, kind] : kinds) {
    const bool is_first = name == kFirstResult;
    Tensor exact = results.at(name);
    const DType dtype = kind == Result::kRounded ? problem.result : exact.dtype();
    Values arithmetic;
    if (kind == Result::kRounded) {
      NPUKIT_ASSIGN_OR_RETURN(arithmetic, ArithmeticBounds(reference, problem, name, exact, rules));
      for (double& bound : arithmetic) bound += bound == kUnspecified ? 0 : flushed;
    } else if (kind == Result::kConverted && IsStoredAsDeclared(dtype) &&
               !rules.numerics.StoresExactly(dtype)) {
      // The reference has rounded to nearest, which may be one step from what the device must give.
      kind = Result::kRounded;
      arithmetic = Magnitudes(exact);
      for (double& bound : arithmetic) bound = HalfUlp(bound, dtype);
    }
    std::string key = name;
    if (!rules.of_suite_1() && !actual.contains(name) &&
        actual.contains(absl::StrCat(name, kSampleSuffix))) {
      absl::StrAppend(&key, kSampleSuffix);
      if (!arithmetic.empty()) {
        arithmetic = ValuesOf(
            SampleOf(Tensor::View({DType::kF64, exact.shape()}, arithmetic.data(), nullptr)));
      }
      exact = SampleOf(exact);
    }
    const TensorType type{dtype, exact.shape()};
    const TensorType found = actual.contains(key) ? actual.at(key).type() : Tensor().type();
    if (found != type)
      return Judgement{absl::StrCat("the result is ", ToString(found), ", not ", ToString(type))};
    Judgement judgement =
        JudgeResult(is_first ? std::string(definition.name)
                             : absl::StrCat("the ", name, " of ", definition.name),
                    kind, actual.at(key), exact, arithmetic, rules);
    if (!judgement.passed()) return judgement;
    if (is_first) first = std::move(judgement);
  }
  return first;
}

}  // namespace

absl::StatusOr<Judgement> JudgeOp(const Plugin& reference, const OpProblem& problem,
                                  const TensorMap& actual, const Rules& rules) {
  NPUKIT_ASSIGN_OR_RETURN(Judgement judgement, JudgeAgainst(reference, problem, actual, rules, 0));
  if (judgement.passed() || rules.of_suite_1()) return judgement;

  // A device may round its operands as it declares, and flush subnormals that are not f16.
  const OpProblem stored = AsStored(problem, rules.numerics);
  const OpProblem flushed = WithOperands(stored, [](float x, DType) {
    return std::abs(x) < kSmallestNormal ? std::copysign(0.0F, x) : x;
  });
  const bool may_flush =
      !ShareOperands(stored, flushed) && DefinitionOf(problem.op).result != Result::kMoved;
  if (!may_flush && ShareOperands(problem, stored)) return judgement;
  for (const OpProblem* other : {&stored, &flushed}) {
    NPUKIT_ASSIGN_OR_RETURN(
        Judgement second, JudgeAgainst(reference, *other, actual, rules, may_flush ? kFlushed : 0));
    if (second.passed()) return second;
    if (!may_flush) break;
  }
  return judgement;
}

TensorMap SampleResults(const TensorMap& results) {
  TensorMap samples;
  for (const auto& [name, result] : results) {
    if (SampleStride(result.elements()) == 1) {
      samples[name] = result;
    } else {
      samples[absl::StrCat(name, kSampleSuffix)] = SampleOf(result);
    }
  }
  return samples;
}

OpProblem MadeStorable(OpProblem problem, Numerics numerics) {
  if (numerics.f32_bits == 23 && numerics.f16_bits == 10 && !numerics.flushes_subnormals)
    return problem;
  // Rounding up could overflow.
  numerics.rounding = Rounding::kTowardZero;
  return AsStored(problem, numerics);
}

}  // namespace npukit::conformance
