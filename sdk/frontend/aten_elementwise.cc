// Arithmetic, comparisons and activations.
#include <cfloat>
#include <cmath>
#include <numbers>

#include "sdk/frontend/arithmetic.h"
#include "sdk/frontend/attention.h"
#include "sdk/frontend/call.h"
#include "sdk/frontend/movement.h"
#include "sdk/frontend/patterns.h"

namespace npukit::frontend {
namespace {

using R = Results;

Term Other(const Call& call) { return call.Operand("other"); }
Term Clamp(Term x, double low, double high) { return Min(Max(x, low), high); }
Term HardSigmoid(Term x) { return Clamp(x + 3, 0, 6) / 6; }

// 1 + x rounds; the second term gives back what it lost, so small arguments keep their digits.
Term Log1p(Term x) {
  const Term sum = x + 1;
  return Log(sum) + (x - (sum - 1)) / Max(sum, 0x1p-100);
}

Term Expm1(Term x) { return Tanh(x * 0.5) * (Exp(x) + 1); }
Term Cosh(Term x) { return (Exp(x) + Exp(-x)) * 0.5; }
Term Softplus(Term x) { return Max(x, 0) + Log1p(Exp(-Abs(x))); }
Term Leaky(Term x, Term slope) { return Max(x, 0) - Max(-x, 0) * slope; }
Term Elu(Term x, double alpha, double stretch) {
  return Max(x, 0) + Expm1(Min(x, 0) * stretch) * alpha;
}

template <Activation kActivation>
R Activated(const Call& call) {
  return Activate(kActivation, call.self());
}

template <UnaryFunction kFunction>
R Applied(const Call& call) {
  return Unary(kFunction, call.self());
}

template <Term (*kFunction)(Term)>
R OfSelf(const Call& call) {
  return kFunction(call.self());
}

template <Term (*kFunction)(Term, Term)>
R OfBoth(const Call& call) {
  return kFunction(call.self(), Other(call));
}

template <Term (*kFunction)(Term, Term)>
R Bitwise(const Call& call) {
  if (call.dtype() != DType::kBool) return call.Fail("on integers");
  return kFunction(call.self(), Other(call));
}

// Neither `a` nor `b` is above the other where one is a NaN, which alone is unequal to itself.
Term AtMost(Term a, Term b) {
  Term result = Not(Less(b, a));
  for (const Term x : {a, b}) {
    if (IsFloat(x.dtype())) result = And(result, Equal(x, x));
  }
  return result;
}

Term IsInfinite(Term x) { return Or(IsInfinity(x, 1), IsInfinity(x, -1)); }

Term Xor(Term a, Term b) { return Not(Equal(Not(a), Not(b))); }

R Divide(const Call& call) {
  const Term quotient = call.self() / Other(call);
  const std::string_view mode = call.Text("rounding_mode");
  return mode.empty()      ? Recognise(quotient)
         : mode == "floor" ? Floor(quotient)
                           : Truncated(quotient);
}

template <Term (*kRound)(Term)>
R Remainder(const Call& call) {
  return call.self() - Convert(kRound(call.self() / Other(call)), call.dtype()) * Other(call);
}

R Round(const Call& call) {
  if (call.Int("decimals", 0) != 0) return call.Fail("with `decimals`");
  const Term x = call.self();
  const Term down = Floor(x);
  const Term half = Number(x, 0.5);
  const Term is_odd = down - Floor(down / 2) * 2;
  return down + Or(Less(half, x - down), And(Equal(x - down, half), is_odd));
}

R ClampBetween(const Call& call) {
  Term x = call.self();
  if (call.Has("min")) x = WithNansOf(call.Operand("min"), Max(x, call.Operand("min")));
  if (call.Has("max")) x = WithNansOf(call.Operand("max"), Min(x, call.Operand("max")));
  return WithNansOf(call.self(), x);
}

template <Term (*kChoose)(Term, Term)>
R Extreme(const Call& call) {
  return WithNansOf(call.self(), WithNansOf(Other(call), kChoose(call.self(), Other(call))));
}

R NanToNumber(const Call& call) {
  const Term x = call.self();
  if (!IsFloat(x.dtype())) return x;
  const DType type = call.result_meta().type.dtype;
  const double most = type == DType::kF16 ? 65504 : type == DType::kBF16 ? 0x1.FEp127 : FLT_MAX;
  Term result = Where(IsNan(x), Number(x, call.Float("nan", 0)), x);
  result = Where(IsInfinity(x, 1), Number(x, call.Float("posinf", most)), result);
  result = Where(IsInfinity(x, -1), Number(x, call.Float("neginf", -most)), result);
  // In 16 bits the largest float would be infinite again.
  return Rounded(result, DType::kF32);
}

R Gelu(const Call& call) {
  return Activate(call.Text("approximate") == "tanh" ? Activation::kGeluTanh : Activation::kGelu,
                  call.self());
}

R Glu(const Call& call) {
  const int64_t axis = call.Axis("dim", -1);
  const int64_t half = call.self().dim(axis) / 2;
  return Slice(call.self(), axis, 0, half) * Sigmoid(Slice(call.self(), axis, half, half));
}

R SoftplusUpTo(const Call& call) {
  const Term scaled = call.self() * call.Float("beta", 1);
  return Where(Less(Number(scaled, call.Float("threshold", 20)), scaled), call.self(),
               Softplus(scaled) / call.Float("beta", 1));
}

R Select(const Call& call) {
  return WhereOrSafeSoftmax(call.Operand("condition"), call.Operand("self"), Other(call));
}

}  // namespace

std::vector<Rule> ElementwiseRules() {
  using C = const Call&;
  return {
      {"add", [](C c) -> R { return Recognise(c.self() + Other(c) * c.Float("alpha", 1)); }},
      {"sub subtract", [](C c) -> R { return c.self() - Other(c) * c.Float("alpha", 1); }},
      {"rsub", [](C c) -> R { return Other(c) - c.self() * c.Float("alpha", 1); }},
      {"mul multiply", [](C c) -> R { return Recognise(c.self() * Other(c)); }},
      {"div divide true_divide", Divide},
      {"floor_divide", [](C c) -> R { return Floor(c.self() / Other(c)); }},
      {"remainder", Remainder<Floor>},
      {"fmod", Remainder<Truncated>},
      {"addcmul",
       [](C c) -> R {
         return c.self() + c.Operand("tensor1") * c.Operand("tensor2") * c.Float("value", 1);
       }},
      {"addcdiv",
       [](C c) -> R {
         return c.self() + c.Operand("tensor1") / c.Operand("tensor2") * c.Float("value", 1);
       }},
      {"lerp",
       [](C c) -> R { return c.self() + (c.Operand("end") - c.self()) * c.Operand("weight"); }},
      {"neg negative", [](C c) -> R { return -c.self(); }},
      {"reciprocal", [](C c) -> R { return 1 / c.self(); }},
      {"square", [](C c) -> R { return c.self() * c.self(); }},
      {"pow", [](C c) -> R { return Pow(c.self(), c.Operand("exponent")); }},
      {"sqrt", OfSelf<Sqrt>},
      {"rsqrt", [](C c) -> R { return 1 / Sqrt(c.self()); }},
      {"exp", OfSelf<Exp>},
      {"exp2", [](C c) -> R { return Exp(c.self() * std::numbers::ln2); }},
      {"expm1", OfSelf<Expm1>},
      {"log", OfSelf<Log>},
      {"log2", [](C c) -> R { return Log(c.self()) / std::numbers::ln2; }},
      {"log10", [](C c) -> R { return Log(c.self()) / std::numbers::ln10; }},
      {"log1p", OfSelf<Log1p>},
      {"sin", Applied<UnaryFunction::kSin>},
      {"cos", Applied<UnaryFunction::kCos>},
      {"tan",
       [](C c) -> R {
         return Unary(UnaryFunction::kSin, c.self()) / Unary(UnaryFunction::kCos, c.self());
       }},
      {"sinh", [](C c) -> R { return Tanh(c.self()) * Cosh(c.self()); }},
      {"cosh", OfSelf<Cosh>},
      {"erf", OfSelf<Erf>},
      {"abs absolute", OfSelf<Abs>},
      {"sign sgn", OfSelf<Sign>},
      {"floor", OfSelf<Floor>},
      {"ceil", [](C c) -> R { return -Floor(-c.self()); }},
      {"trunc", OfSelf<Truncated>},
      {"round", Round},
      {"maximum", Extreme<Max>},
      {"minimum", Extreme<Min>},
      {"clamp clip clamp_min clamp_max", ClampBetween},

      {"eq", OfBoth<Equal>},
      {"ne", [](C c) -> R { return Not(Equal(c.self(), Other(c))); }},
      {"lt", OfBoth<Less>},
      {"gt", [](C c) -> R { return Less(Other(c), c.self()); }},
      {"le", OfBoth<AtMost>},
      {"ge", [](C c) -> R { return AtMost(Other(c), c.self()); }},
      {"isinf", OfSelf<IsInfinite>},
      {"isnan", OfSelf<IsNan>},
      {"isfinite", [](C c) -> R { return Not(Or(IsNan(c.self()), IsInfinite(c.self()))); }},
      {"nan_to_num", NanToNumber},
      {"logical_not", OfSelf<Not>},
      {"logical_and", OfBoth<And>},
      {"logical_or", OfBoth<Or>},
      {"logical_xor", OfBoth<Xor>},
      {"bitwise_not",
       [](C c) -> R { return c.dtype() == DType::kBool ? Not(c.self()) : -1 - c.self(); }},
      {"bitwise_and __and__ __iand__", Bitwise<And>},
      {"bitwise_or __or__ __ior__", Bitwise<Or>},
      {"bitwise_xor __xor__ __ixor__", Bitwise<Xor>},
      {"where", Select},
      {"masked_fill",
       [](C c) -> R {
         return Where(c.Operand("mask"), Convert(c.Operand("value"), c.dtype()), c.self());
       }},

      {"relu", [](C c) -> R { return Max(c.self(), 0); }},
      {"relu6", [](C c) -> R { return Clamp(c.self(), 0, 6); }},
      {"hardtanh",
       [](C c) -> R { return Clamp(c.self(), c.Float("min_val", -1), c.Float("max_val", 1)); }},
      {"hardsigmoid", OfSelf<HardSigmoid>},
      {"hardswish", [](C c) -> R { return c.self() * HardSigmoid(c.self()); }},
      {"leaky_relu",
       [](C c) -> R { return Leaky(c.self(), c.graph().Scalar(c.Float("negative_slope", 0.01))); }},
      {"prelu",
       [](C c) -> R { return Leaky(c.self(), Along(c.Operand("weight"), 1, c.self().rank())); }},
      {"elu",
       [](C c) -> R {
         return Elu(c.self(), c.Float("alpha", 1), c.Float("input_scale", 1)) * c.Float("scale", 1);
       }},
      {"celu",
       [](C c) -> R { return Elu(c.self(), c.Float("alpha", 1), 1 / c.Float("alpha", 1)); }},
      {"selu", [](C c) -> R { return Elu(c.self(), 1.6732632423543772, 1) * 1.0507009873554805; }},
      {"threshold",
       [](C c) -> R {
         return Where(Less(c.Operand("threshold"), c.self()), c.self(), c.Operand("value"));
       }},
      {"gelu", Gelu},
      {"silu", Activated<Activation::kSilu>},
      {"sigmoid", OfSelf<Sigmoid>},
      {"tanh", OfSelf<Tanh>},
      {"softplus", SoftplusUpTo},
      {"log_sigmoid", [](C c) -> R { return -Softplus(-c.self()); }},
      {"mish", [](C c) -> R { return c.self() * Tanh(Softplus(c.self())); }},
      {"glu", Glu},
  };
}

}  // namespace npukit::frontend
