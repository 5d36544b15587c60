// Terms that compute. Operands broadcast and promote as in PyTorch. Nothing here looks for a fused
// op: patterns.h does.
#ifndef NPUKIT_SDK_FRONTEND_ARITHMETIC_H_
#define NPUKIT_SDK_FRONTEND_ARITHMETIC_H_

#include <cstdint>
#include <limits>
#include <vector>

#include "sdk/frontend/term.h"
#include "sdk/ir/ops.h"

namespace npukit::frontend {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The type that an op on both gives.
DType Promoted(DType a, DType b);

Term Convert(Term x, DType dtype);

Term operator+(Term a, Term b);
Term operator-(Term a, Term b);
Term operator*(Term a, Term b);
Term operator/(Term a, Term b);

// A whole number leaves integers as they are.
Term Number(Term beside, double value);
inline Term operator+(Term a, double b) { return a + Number(a, b); }
inline Term operator-(Term a, double b) { return a + -b; }
inline Term operator*(Term a, double b) { return a * Number(a, b); }
inline Term operator/(Term a, double b) { return a / Number(a, b); }
inline Term operator-(double a, Term b) { return Number(b, a) - b; }
inline Term operator/(double a, Term b) { return Number(b, a) / b; }
inline Term operator-(Term x) { return x * -1; }

Term Max(Term a, Term b);
inline Term Max(Term a, double b) { return Max(a, Number(a, b)); }
inline Term Min(Term a, Term b) { return -Max(-a, -b); }
inline Term Min(Term a, double b) { return -Max(-a, -b); }
inline Term Abs(Term x) { return Max(x, 0) + Max(-x, 0); }

Term Pow(Term base, Term exponent);
Term Sign(Term x);
Term Truncated(Term x);
Term Floor(Term x);
// `index`, with the condition that it lies on an axis of `size`.
Term InRange(Term index, int64_t size);
Term Erf(Term x);
Term Rounded(Term x, DType dtype);
Term Unary(UnaryFunction function, Term x);
inline Term Sqrt(Term x) { return Unary(UnaryFunction::kSqrt, x); }
inline Term Exp(Term x) { return Unary(UnaryFunction::kExp, x); }
inline Term Log(Term x) { return Unary(UnaryFunction::kLog, x); }
Term Activate(Activation activation, Term x);
inline Term Sigmoid(Term x) { return Activate(Activation::kSigmoid, x); }
inline Term Tanh(Term x) { return Activate(Activation::kTanh, x); }

// `result`, but NaN wherever `x` is. A device's maximum may pass over a NaN, and PyTorch's does
// not.
Term WithNansOf(Term x, Term result);

// These give bools, and take any number but 0 as true.
Term Less(Term a, Term b);
Term Equal(Term a, Term b);
Term Not(Term x);
Term And(Term a, Term b);
inline Term Or(Term a, Term b) { return Not(And(Not(a), Not(b))); }
inline Term IsNan(Term x) { return Not(Equal(x, x)); }
inline Term IsInfinity(Term x, double sign) { return Equal(x, x.graph().Scalar(sign * kInfinity)); }
Term Where(Term condition, Term a, Term b);

// These keep `axis`, at size 1.
Term Sum(Term x, int64_t axis);
Term Mean(Term x, int64_t axis);
Term Largest(Term x, int64_t axis);
Term LargestOrNan(Term x, int64_t axis);
Term Any(Term x, int64_t axis);

// The results of `op`, which works on rows, applied along `axis`, where it leaves `size` elements.
// Further results are integers.
std::vector<Term> ApplyAlong(Op op, Attributes attributes, Term x, int64_t axis, int64_t size);

// Of two terms of rank 2 or more.
Term Matmul(Term a, Term b);

// `of` is `term` times `factor`.
struct Scaled {
  explicit Scaled(Term of);

  Term term;
  double factor = 1;
};

}  // namespace npukit::frontend

#endif  // NPUKIT_SDK_FRONTEND_ARITHMETIC_H_
