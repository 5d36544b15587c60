#include "sdk/frontend/emit_elementwise.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

#include "sdk/frontend/arithmetic.h"
#include "sdk/frontend/movement.h"

namespace npukit::frontend {
namespace {

// A value that broadcasts against the others, and the number that it holds if that is known.
struct Operand {
  ValueId value = kNoValue;
  std::optional<double> number;

  // Whether it holds integers or bools.
  bool whole = false;

  bool is_finite() const { return number.has_value() && std::isfinite(*number); }
  bool is_infinite() const { return std::isinf(number.value_or(0)); }
  bool may_be_nan() const { return !whole && std::isnan(number.value_or(NAN)); }
};

class Composer {
 public:
  explicit Composer(Placer& placer) : placer_(placer) {}

  ValueId Compose(Term term, const std::vector<Operand>& in) {
    switch (term.kind()) {
      case Kind::kAdd:
        return Arithmetic(Op::kAdd, in[0], in[1]);
      case Kind::kSub:
        return Arithmetic(Op::kSub, in[0], in[1]);
      case Kind::kMul:
        return Arithmetic(Op::kMul, in[0], in[1]);
      case Kind::kDiv:
        return Arithmetic(Op::kDiv, in[0], in[1]);
      case Kind::kMax:
        return Max(in[0], in[1]);
      case Kind::kLess:
        return Less(in[0], in[1]);
      case Kind::kEqual:
        return Equal(in[0], in[1]);
      case Kind::kWhere:
        return Where(in[0].value, in[1], in[2]);
      case Kind::kRound:
        return Round(in[0].value, static_cast<DType>(term.Int("dtype")));
      case Kind::kErf:
        return Erf(in[0].value);
      default:
        return placer_.Add(term.is(Kind::kUnary) ? Op::kUnary : Op::kActivation, {in[0].value},
                           term->attributes);
    }
  }

 private:
  ValueId Relu(ValueId x) { return placer_.Add(Op::kActivation, {x}, {{"activation", "relu"}}); }
  ValueId Round(ValueId x, DType dtype) {
    return dtype == DType::kF32 ? x : placer_.Add(Op::kCast, {placer_.builder().Cast(x, dtype)});
  }
  ValueId Not(ValueId x) { return placer_.Affine(x, -1, 1); }

  ValueId Arithmetic(Op op, const Operand& a, const Operand& b) {
    if (b.is_finite()) {
      const double number = b.number.value_or(0);
      if (op == Op::kAdd || op == Op::kSub)
        return placer_.Affine(a.value, 1, op == Op::kAdd ? number : -number);
      if (op == Op::kMul) return placer_.Affine(a.value, number);
      // A reciprocal rounds, which a comparison would see.
      if (!placer_.exact() && std::isnormal(static_cast<float>(1 / number)))
        return placer_.Affine(a.value, 1 / number);
    }
    if (a.is_finite() && op == Op::kSub) return placer_.Affine(b.value, -1, a.number.value_or(0));
    return placer_.Add(op, {a.value, b.value});
  }

  // tanh of an odd polynomial in x / sqrt(1 + x^2 / 16), which is bounded. The coefficients are a
  // least-squares fit, within 7e-8 of erf relatively.
  ValueId Erf(ValueId x) {
    const bool exact = placer_.exact();
    placer_.set_exact(true);
    const ValueId spread = placer_.Affine(placer_.Add(Op::kMul, {x, x}), 1.0 / 16, 1);
    const ValueId bounded =
        placer_.Add(Op::kDiv, {x, placer_.Add(Op::kUnary, {spread}, {{"function", "sqrt"}})});
    const ValueId square = placer_.Add(Op::kMul, {bounded, bounded});
    ValueId sum = placer_.Affine(square, 8.49181134e-6, -5.85505972e-6);
    for (const double coefficient : {2.07286823e-4, 0.0110857755, 0.138032722, 1.12837923})
      sum = placer_.Affine(placer_.Add(Op::kMul, {sum, square}), 1, coefficient);
    sum = placer_.Add(Op::kMul, {sum, bounded});
    placer_.set_exact(exact);
    return placer_.Add(Op::kActivation, {sum}, {{"activation", "tanh"}});
  }

  // 1 where `x` is above 0, and 0 elsewhere, at a NaN too.
  ValueId Positive(ValueId x) {
    return placer_.Add(Op::kSelect, {x, placer_.Filled({}, 1), placer_.Filled({}, 0)});
  }

  // 1 where `x`, times `sign`, is infinity; with `other`, where it is any other number. Half a
  // float is within the floats' range unless it is infinite. Subtracting infinities would give a
  // NaN, on which a device without `select` gives up.
  ValueId AtInfinity(ValueId x, double sign, bool other = false) {
    const double side = other ? -1 : 1;
    return Positive(placer_.Affine(x, side * std::copysign(0.5, sign), -side * FLT_MAX));
  }

  ValueId Less(const Operand& a, const Operand& b) {
    if (b.number == kInfinity) return AtInfinity(a.value, 1, /*other=*/true);
    if (a.number == -kInfinity) return AtInfinity(b.value, -1, /*other=*/true);
    const ValueId gap = Arithmetic(Op::kSub, b, a);
    return a.whole && b.whole ? Not(Relu(Not(Relu(gap)))) : Positive(gap);
  }

  ValueId Equal(const Operand& a, const Operand& b) {
    if (b.is_infinite()) return AtInfinity(a.value, *b.number);
    if (a.is_infinite()) return AtInfinity(b.value, *a.number);
    const auto is_number = [&](ValueId x) {
      return Positive(placer_.Affine(placer_.Add(Op::kMul, {x, x}), 1, 1));
    };
    if (a.value == b.value) return is_number(a.value);
    const ValueId gap = Arithmetic(Op::kSub, a, b);
    if (a.whole && b.whole) return Relu(Not(placer_.Add(Op::kMul, {gap, gap})));
    // Neither is the larger where they are equal, and where one is a NaN.
    ValueId equal = Not(placer_.Add(Op::kAdd, {Positive(gap), Positive(placer_.Affine(gap, -1))}));
    for (const Operand& x : {a, b}) {
      if (x.may_be_nan()) equal = placer_.Add(Op::kMul, {equal, is_number(x.value)});
    }
    return equal;
  }

  ValueId Where(ValueId condition, const Operand& a, const Operand& b) {
    if (a.may_be_nan() || b.may_be_nan())
      return placer_.Add(Op::kSelect, {condition, a.value, b.value});
    // Between integers and known numbers, arithmetic is exact, and every device has it.
    const auto share = [&](ValueId chosen, const Operand& x) {
      // 0 * inf is NaN, but 0 / 1 is 0 and 1 / 0 is inf.
      if (x.is_infinite())
        return placer_.Affine(placer_.Add(Op::kDiv, {chosen, Not(chosen)}), x.number > 0 ? 1 : -1);
      return Arithmetic(Op::kMul, {chosen}, x);
    };
    if (b.number == 0) return share(condition, a);
    if (a.number == 0) return share(Not(condition), b);
    return placer_.Add(Op::kAdd, {share(condition, a), share(Not(condition), b)});
  }

  ValueId Max(const Operand& a, const Operand& b) {
    if (b.number == 0) return Relu(a.value);
    // floor + relu(x - floor) errs by a rounding of `floor`. That is harmless if the result is no
    // smaller, and for ReLU6, whose upper bound arrives here as -6.
    if (const double floor = b.number.value_or(-1); b.is_finite() && (floor > 0 || floor == -6)) {
      const bool exact = placer_.exact();
      placer_.set_exact(true);
      const ValueId excess = Relu(placer_.Affine(a.value, 1, -floor));
      placer_.set_exact(exact);
      return placer_.Affine(excess, 1, floor);
    }
    const Shape shape = BroadcastShape(ShapeOf(a.value), ShapeOf(b.value));
    const int64_t columns = shape.empty() ? 1 : shape.back();
    const int64_t rows = NumElements(shape) / columns;
    const auto row = [&](ValueId x) {
      const Shape own = ShapeOf(x);
      const Placed placed = Placed::Dense(x, own, RowMajor(std::ssize(own))).Expanded(shape);
      return placer_.Reshape(placer_.Arrange(placed, RowMajor(std::ssize(shape))),
                             {1, 1, rows, columns});
    };
    if (!placer_.builder().ok()) return kNoValue;
    const ValueId pair =
        placer_.Add(Op::kConcat, {row(a.value), row(b.value)}, {{"axis", int64_t{1}}});
    return placer_.Reshape(placer_.Add(Op::kPool, {pair}, {{"window", Shape{2, 1}}}), shape);
  }

  Shape ShapeOf(ValueId x) { return placer_.builder().type(x).shape; }

  Placer& placer_;
};

}  // namespace

const Placed& Leader(const std::vector<Placed>& operands, Placer& placer) {
  // The largest, then one that can take in what follows it, then the latest.
  return *std::ranges::max_element(operands, {}, [&](const Placed& x) {
    const Op op = x.value == kNoValue ? Op::kWeight : placer.builder().graph().nodes[x.value].op;
    return std::tuple(op != Op::kWeight, NumElements(x.Compact().shape),
                      op == Op::kLinear || op == Op::kConv, x.value);
  });
}

ValueId EmitLargest(ValueId x, int64_t outer, int64_t count, int64_t inner, Placer& placer) {
  return placer.Add(Op::kPool, {placer.Reshape(x, {1, outer, count, inner})},
                    {{"window", Shape{1, count}}});
}

Placed EmitElementwise(Term term, std::vector<Placed> operands, Placer& placer) {
  if (term.is(Kind::kConvert) || term.is(Kind::kIndex)) return operands[0];
  Shape shape(term.rank(), 1);
  for (Placed& operand : operands) {
    operand = operand.Expanded(term.shape()).Compact();
    shape = BroadcastShape(shape, operand.shape);
  }
  const Placed leader = Leader(operands, placer);
  const Order order = leader.order();
  // The leader's value keeps its own shape if the others are like it, or are rows of it.
  const Shape own = placer.builder().type(leader.value).shape;
  const auto is_row = [&](const Placed& x) {
    const int64_t size = NumElements(x.shape);
    const auto axis = std::ranges::find(x.shape, size) - x.shape.begin();
    return size == 1 ||
           (axis < term.rank() && leader.strides[axis] == 1 && !own.empty() && own.back() == size);
  };
  const bool keeps = leader.shape == shape && std::ranges::all_of(operands, [&](const Placed& x) {
                       return x.shape == shape || is_row(x);
                     });
  std::vector<Operand> in;
  in.reserve(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    const Placed& x = operands[i];
    Shape wanted = InOrder(x.shape, order);
    if (keeps)
      wanted =
          x.shape == shape ? own : Shape(NumElements(x.shape) > 1 ? 1 : 0, NumElements(x.shape));
    in.push_back({placer.AsFloat(placer.Reshape(placer.Arrange(x, order), wanted)),
                  term[i].scalar(), !IsFloat(term[i].dtype())});
  }
  return Placed::Dense(Composer(placer).Compose(term, in), shape, order).Expanded(term.shape());
}

}  // namespace npukit::frontend
