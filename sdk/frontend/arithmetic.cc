#include "sdk/frontend/arithmetic.h"

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sdk/frontend/movement.h"

namespace npukit::frontend {
namespace {

// Higher whole powers go through exp and log, and are exact only for constants.
constexpr double kMaxMultipliedPower = 16;

// Computes on the operands as they were before any Expand, and expands the result.
Term Elementwise(Kind kind, DType dtype, std::vector<Term> operands, Attributes attributes = {}) {
  TermGraph& graph = operands[0].graph();
  Shape shape;
  for (const Term operand : operands) shape = BroadcastShape(shape, operand.shape());
  Shape compact;
  for (Term& operand : operands) {
    if (BroadcastShape(Joined({Shape(shape.size() - operand.rank(), 1), operand.shape()}), shape) !=
        shape) {
      return graph.Fail(
          absl::StrCat(ToString(operand.shape()), " and ", ToString(shape), " do not broadcast"));
    }
    operand = Compact(operand);
    compact = BroadcastShape(compact, operand.shape());
  }
  return Expand(graph.Make({kind, {dtype, compact}, std::move(operands), std::move(attributes)}),
                shape);
}

DType NumberType(Term a, Term b) { return Promoted(Promoted(a.dtype(), b.dtype()), DType::kI64); }

// A scalar goes second, and one that changes nothing is dropped.
Term Binary(Kind kind, DType dtype, Term a, Term b, double neutral) {
  const bool commutes = kind == Kind::kAdd || kind == Kind::kMul || kind == Kind::kMax;
  if (commutes && a.scalar() && !b.scalar()) std::swap(a, b);
  if (b.scalar() == neutral) return Expand(Convert(a, dtype), BroadcastShape(a.shape(), b.shape()));
  return Elementwise(kind, dtype, {a, b});
}

Term Reduce(Kind kind, DType dtype, Term x, int64_t axis) {
  if (axis < 0 || axis >= x.rank() || x.elements() == 0)
    return x.graph().Fail(absl::StrCat(ToString(x.shape()), " has nothing along axis ", axis));
  const Shape shape = Resized(x.shape(), axis, 1);
  if (kind != Kind::kSum || Compact(x).dim(axis) > 1) x = Compact(x);
  if (x.dim(axis) == 1) return Expand(Convert(x, dtype), shape);
  return Expand(x.graph().Make({kind, {dtype, Resized(x.shape(), axis, 1)}, {x}, {{"axis", axis}}}),
                shape);
}

// The quotient is from 0 to 1 for every number, the infinities too.
Term ZeroOrNan(Term x) { return 1 / (x * x + 1) * 0; }

}  // namespace

DType Promoted(DType a, DType b) { return IsFloat(a) || b == DType::kBool ? a : b; }

Term Convert(Term x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (x.is(Kind::kConvert) && !IsFloat(x[0].dtype())) return Convert(x[0], dtype);
  if (dtype == DType::kBool) return Not(Equal(x, Number(x, 0)));
  return Elementwise(Kind::kConvert, dtype, {IsFloat(dtype) || x.constant() ? x : Truncated(x)});
}

Term Number(Term beside, double value) {
  const bool whole = !IsFloat(beside.dtype()) && std::isfinite(value) && value == std::trunc(value);
  return beside.graph().Scalar(value, whole ? DType::kI64 : DType::kF32);
}

Term operator+(Term a, Term b) { return Binary(Kind::kAdd, NumberType(a, b), a, b, 0); }
Term operator-(Term a, Term b) { return Binary(Kind::kSub, NumberType(a, b), a, b, 0); }
Term operator/(Term a, Term b) { return Binary(Kind::kDiv, DType::kF32, a, b, 1); }

Term operator*(Term a, Term b) {
  const DType dtype = Promoted(a.dtype(), b.dtype());
  // Negations and halvings cancel exactly.
  if (a.is(Kind::kMul) && a[0].dtype() == dtype && b.rank() == 0 && a[0].shape() == a.shape()) {
    const double first = a[1].scalar().value_or(0);
    if (std::abs(first) <= 2 && first == std::trunc(first) && first * b.scalar().value_or(0) == 1)
      return a[0];
  }
  return Binary(Kind::kMul, dtype, a, b, 1);
}

Term Max(Term a, Term b) {
  return Binary(Kind::kMax, Promoted(a.dtype(), b.dtype()), a, b, -kInfinity);
}

Term Pow(Term base, Term exponent) {
  const DType dtype = NumberType(base, exponent);
  if (base.constant() && exponent.constant())
    return Elementwise(Kind::kPow, dtype, {base, exponent});
  if (const double radix = base.scalar().value_or(0); radix > 0 && IsFloat(dtype))
    return Expand(Exp(exponent * std::log(radix)), BroadcastShape(base.shape(), exponent.shape()));
  const std::optional<double> known = exponent.scalar();
  const double size = std::abs(known.value_or(kInfinity));
  const bool whole = size == std::trunc(size);
  if (!known || (whole && size > kMaxMultipliedPower))
    return Elementwise(Kind::kPow, dtype, {base, exponent});
  base = Expand(Convert(base, dtype), BroadcastShape(base.shape(), exponent.shape()));
  if (size == 0) return Expand(base.graph().Scalar(1, dtype), base.shape());
  if (!whole && size != 0.5) return Exp(Log(base) * *known);
  Term power = whole ? base : Sqrt(base);
  for (int done = 1; done < size; ++done) power = power * base;
  return *known < 0 ? 1 / power : power;
}

Term Sign(Term x) { return Less(Number(x, 0), x) - Less(x, Number(x, 0)); }

Term Truncated(Term x) {
  if (!IsFloat(x.dtype())) return x;
  if (x.constant()) return Sign(x) * Floor(Abs(x));
  // No op rounds, so the whole part is taken off a bit at a time. From 2^23 on, there is no other.
  Term fraction = Min(Abs(x), 0x1p23);
  for (int bit = 23; bit >= 0; --bit) {
    const Term place = Number(x, std::ldexp(1, bit));
    fraction = fraction - Not(Less(fraction, place)) * place;
  }
  return x - Sign(x) * fraction;
}

Term Floor(Term x) {
  if (!IsFloat(x.dtype())) return x;
  if (x.constant()) return Elementwise(Kind::kFloor, x.dtype(), {x});
  const Term whole = Truncated(x);
  return whole - Less(x, whole);
}

Term Erf(Term x) { return Elementwise(Kind::kErf, DType::kF32, {x}); }

Term InRange(Term index, int64_t size) {
  if (index.constant()) return index;
  return Elementwise(Kind::kIndex, index.dtype(), {index}, {{"size", size}});
}

Term Rounded(Term x, DType dtype) {
  return Elementwise(Kind::kRound, DType::kF32, {x}, {{"dtype", static_cast<int64_t>(dtype)}});
}

Term WithNansOf(Term x, Term result) {
  if (!IsFloat(x.dtype()) || (x.scalar() && !std::isnan(*x.scalar()))) return result;
  return result + ZeroOrNan(x);
}

Term Unary(UnaryFunction function, Term x) {
  return Elementwise(Kind::kUnary, DType::kF32, {x}, {{"function", std::string(NameOf(function))}});
}

Term Activate(Activation activation, Term x) {
  return Elementwise(Kind::kActivation, DType::kF32, {x},
                     {{"activation", std::string(NameOf(activation))}});
}

Term Less(Term a, Term b) { return Elementwise(Kind::kLess, DType::kBool, {a, b}); }
Term Equal(Term a, Term b) { return Elementwise(Kind::kEqual, DType::kBool, {a, b}); }

Term Not(Term x) {
  x = Convert(x, DType::kBool);
  const Term one = x.graph().Scalar(1, DType::kBool);
  if (x.is(Kind::kSub) && x[0] == one) return x[1];
  return Elementwise(Kind::kSub, DType::kBool, {one, x});
}

Term And(Term a, Term b) { return Convert(a, DType::kBool) * Convert(b, DType::kBool); }

Term Where(Term condition, Term a, Term b) {
  const DType dtype = Promoted(a.dtype(), b.dtype());
  if (const std::optional<double> known = condition.scalar()) {
    return Expand(Convert(*known != 0 ? a : b, dtype),
                  BroadcastShape(condition.shape(), BroadcastShape(a.shape(), b.shape())));
  }
  return Elementwise(Kind::kWhere, dtype, {Convert(condition, DType::kBool), a, b});
}

Term Sum(Term x, int64_t axis) { return Reduce(Kind::kSum, NumberType(x, x), x, axis); }
Term Mean(Term x, int64_t axis) { return Reduce(Kind::kMean, DType::kF32, x, axis); }
Term Largest(Term x, int64_t axis) { return Reduce(Kind::kLargest, x.dtype(), x, axis); }
Term LargestOrNan(Term x, int64_t axis) {
  return IsFloat(x.dtype()) ? Largest(x, axis) + Mean(ZeroOrNan(x), axis) : Largest(x, axis);
}
Term Any(Term x, int64_t axis) { return Largest(Convert(x, DType::kBool), axis); }

std::vector<Term> ApplyAlong(Op op, Attributes attributes, Term x, int64_t axis, int64_t size) {
  attributes["op"] = static_cast<int64_t>(op);
  attributes["axis"] = axis;
  const Shape shape = Resized(x.shape(), axis, size);
  std::vector<Term> results = {
      x.graph().Make({Kind::kAlongAxis, {x.dtype(), shape}, {x}, std::move(attributes)})};
  for (int64_t index = 1; index <= FurtherResults(op); ++index) {
    results.push_back(
        x.graph().Make({Kind::kResult, {DType::kI64, shape}, {results[0]}, {{"index", index}}}));
  }
  return results;
}

Term Matmul(Term a, Term b) {
  if (a.rank() < 2 || b.rank() < 2 || a.dim(-1) != b.dim(-2) || a.dim(-1) == 0) {
    return a.graph().Fail(
        absl::StrCat(ToString(a.shape()), " cannot be multiplied by ", ToString(b.shape())));
  }
  if (a.dim(-1) == 1) return a * b;
  const Shape batch =
      BroadcastShape(Axes(a.shape(), 0, a.rank() - 2), Axes(b.shape(), 0, b.rank() - 2));
  a = Expand(a, Joined({batch, {a.dim(-2), a.dim(-1)}}));
  if (b.rank() > 2) b = Expand(b, Joined({batch, {b.dim(-2), b.dim(-1)}}));
  if (a.graph().failed()) return a;
  return a.graph().Make(
      {Kind::kMatmul, {NumberType(a, b), Joined({batch, {a.dim(-2), b.dim(-1)}})}, {a, b}});
}

Scaled::Scaled(Term of) : term(of) {
  constexpr int kMaxFactors = 8;
  for (int count = 0; count < kMaxFactors; ++count) {
    if ((!term.is(Kind::kMul) && !term.is(Kind::kDiv)) || term[0].shape() != term.shape()) return;
    const double value = term[1].scalar().value_or(0);
    if (!std::isnormal(value)) return;
    factor = term.is(Kind::kMul) ? factor * value : factor / value;
    term = term[0];
  }
}

}  // namespace npukit::frontend
