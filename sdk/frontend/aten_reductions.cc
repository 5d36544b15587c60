// The ops that work along axes: sums, extremes, ranks, statistics and softmax.
#include <algorithm>
#include <cmath>

#include "sdk/frontend/arithmetic.h"
#include "sdk/frontend/attention.h"
#include "sdk/frontend/call.h"
#include "sdk/frontend/movement.h"

namespace npukit::frontend {
namespace {

using R = Results;

// A tensor in which the axes that `dim` names, or else all, are merged into one.
struct Rows {
  Rows(const Call& call, Term tensor) : x(tensor) {
    const Shape all = Counting(x.rank());
    Shape axes = x.rank() == 0 ? all : call.Ints("dim", all);
    for (int64_t& each : axes) each = call.Normalised(each, x.rank());
    std::ranges::sort(axes);
    const int64_t count = std::ssize(axes);
    axis = axes.empty() ? 0 : axes.front();
    for (int64_t i = 1; i < count; ++i) x = MoveAxis(x, axes[i], axis + i);
    x = Reshape(x, Joined({Axes(x.shape(), 0, axis),
                           {NumElements(Axes(x.shape(), axis, axis + count))},
                           Axes(x.shape(), axis + count)}));
  }

  explicit Rows(const Call& call) : Rows(call, call.self()) {}

  double length() const { return static_cast<double>(x.dim(axis)); }

  Term x;
  int64_t axis = 0;
};

Term Smallest(Term x, int64_t axis) { return -LargestOrNan(-x, axis); }
Term All(Term x, int64_t axis) { return Not(Any(Not(x), axis)); }

// The first place of the largest element, where a NaN is larger than any number.
Term Argmax(Term x, int64_t axis) {
  const auto length = static_cast<double>(x.dim(axis));
  const Term countdown = Along(x.graph().Range(x.dim(axis), length, -1), axis, x.rank());
  Term is_largest = Not(Less(x, Largest(x, axis)));
  if (IsFloat(x.dtype())) is_largest = Or(IsNan(x), And(is_largest, Not(Any(IsNan(x), axis))));
  return length - Largest(is_largest * countdown, axis);
}

Term Argmin(Term x, int64_t axis) { return Argmax(-x, axis); }

Term LogSumExp(Term x, int64_t axis) {
  const Term largest = Largest(x, axis);
  return Log(Sum(Exp(x - largest), axis)) + largest;
}

template <Term (*kReduce)(Term, int64_t)>
R Reduced(const Call& call) {
  const Rows rows(call);
  return Reshape(kReduce(rows.x, rows.axis), call.shape());
}

template <int kSign>
R Extreme(const Call& call) {
  if (const Term other = call.OptionalOperand("other"))
    return WithNansOf(call.self(),
                      WithNansOf(other, Max(call.self() * kSign, other * kSign) * kSign));
  const Rows rows(call, call.self() * kSign);
  std::vector<Term> results = {Reshape(LargestOrNan(rows.x, rows.axis) * kSign, call.shape())};
  if (call.results() > 1) results.push_back(Reshape(Argmax(rows.x, rows.axis), call.shape()));
  return results;
}

// Also the mean, for var_mean and std_mean.
template <bool kRoot>
R Spread(const Call& call) {
  const Rows rows(call);
  const Term mean = Mean(rows.x, rows.axis);
  const Term deviation = rows.x - mean;
  const double correction = call.Float("correction", call.Bool("unbiased", true) ? 1 : 0);
  const Term variance = Mean(deviation * deviation, rows.axis) *
                        (rows.length() / std::max(rows.length() - correction, 0.0));
  return std::vector{Reshape(kRoot ? Sqrt(variance) : variance, call.shape()),
                     Reshape(mean, call.shape())};
}

Term VectorNorm(Term x, int64_t axis, double order) {
  if (order == 2) return Sqrt(Sum(x * x, axis));
  if (order == 0) return Sum(Not(Not(x)), axis);
  if (std::isinf(order)) return order > 0 ? LargestOrNan(Abs(x), axis) : Smallest(Abs(x), axis);
  return Pow(Sum(Pow(Abs(x), x.graph().Scalar(order)), axis), x.graph().Scalar(1 / order));
}

R NormOf(const Call& call) {
  const Rows rows(call);
  return Reshape(VectorNorm(rows.x, rows.axis, call.Float("ord", call.Float("p", 2))),
                 call.shape());
}

R VectorOrFrobeniusNorm(const Call& call) {
  const bool of_matrices = call.Ints("dim", call.self().shape()).size() > 1;
  if (call.Has("ord") && of_matrices) return call.Fail("of matrices, with `ord`");
  return NormOf(call);
}

R CosineSimilarity(const Call& call) {
  const Shape shape = BroadcastShape(call.self().shape(), call.Operand("x2").shape());
  const int64_t axis = call.Normalised(call.Int("dim", 1), std::ssize(shape));
  const auto unit = [&](Term x) {
    x = Expand(x, shape);
    return x / Max(VectorNorm(x, axis, 2), call.Float("eps", 1e-8));
  };
  return Reshape(Sum(unit(call.self()) * unit(call.Operand("x2")), axis), call.shape());
}

R WeightNorm(const Call& call) {
  const Term v = call.self();
  Term squares = v * v;
  for (int64_t axis = 0; axis < v.rank(); ++axis) {
    if (call.Int("dim", 0) == -1 || axis != call.Axis("dim", 0)) squares = Sum(squares, axis);
  }
  return v * (call.Operand("g") / Sqrt(squares));
}

R CumulativeSum(const Call& call) {
  const int64_t axis = call.Axis("dim");
  const int64_t last = call.self().rank() - 1;
  const Term x = MoveAxis(call.self(), axis, last);
  const Term places = call.graph().Range(x.dim(-1));
  const Term sums = Matmul(Unsqueeze(x, 0), Not(Less(places, Unsqueeze(places, 1))));
  return MoveAxis(Reshape(sums, x.shape()), last, axis);
}

R Difference(const Call& call) {
  const int64_t axis = call.Axis("dim", -1);
  Term x = call.self();
  if (call.Has("prepend")) x = Concat({Convert(call.Operand("prepend"), x.dtype()), x}, axis);
  if (call.Has("append")) x = Concat({x, Convert(call.Operand("append"), x.dtype())}, axis);
  for (int64_t done = 0; done < call.Int("n", 1) && !call.graph().failed(); ++done)
    x = Slice(x, axis, 1, x.dim(axis) - 1) - Slice(x, axis, 0, x.dim(axis) - 1);
  return x;
}

// The first `count` elements along `dim` in order, and their indices.
R Ranked(const Call& call, int64_t count, bool descending) {
  const Term x = call.self();
  if (x.rank() == 0) return std::vector{x, call.graph().Scalar(0, DType::kI64)};
  return ApplyAlong(Op::kTopK, {{"k", count}, {"order", descending ? "descending" : "ascending"}},
                    x, call.Axis("dim", -1), count);
}

R Sort(const Call& call) {
  return Ranked(call, call.self().dim(call.Int("dim", -1)), call.Bool("descending"));
}

R LogSoftmax(const Call& call) {
  const int64_t axis = call.Axis("dim");
  const Term shifted = call.self() - Largest(call.self(), axis);
  return shifted - Log(Sum(Exp(shifted), axis));
}

}  // namespace

std::vector<Rule> ReductionRules() {
  return {
      {"sum", Reduced<Sum>},
      {"mean", Reduced<Mean>},
      {"amax", Reduced<LargestOrNan>},
      {"amin", Reduced<Smallest>},
      {"any", Reduced<Any>},
      {"all", Reduced<All>},
      {"argmax", Reduced<Argmax>},
      {"argmin", Reduced<Argmin>},
      {"topk", [](const Call& c) { return Ranked(c, c.Int("k"), c.Bool("largest", true)); }},
      {"sort", Sort},
      {"argsort", [](const Call& c) -> R { return Sort(c).terms.back(); }},
      {"logsumexp", Reduced<LogSumExp>},
      {"max", Extreme<1>},
      {"min", Extreme<-1>},
      {"var var_mean", Spread<false>},
      {"std std_mean", Spread<true>},
      {"linalg_vector_norm norm", NormOf},
      {"linalg_norm", VectorOrFrobeniusNorm},
      {"cosine_similarity", CosineSimilarity},
      {"_weight_norm", WeightNorm},
      {"cumsum", CumulativeSum},
      {"diff", Difference},
      {"softmax _softmax", [](const Call& c) -> R { return Softmax(c.self(), c.Axis("dim")); }},
      {"_safe_softmax", [](const Call& c) -> R { return SafeSoftmax(c.self(), c.Axis("dim")); }},
      {"log_softmax _log_softmax", LogSoftmax},
  };
}

}  // namespace npukit::frontend
