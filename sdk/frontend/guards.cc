#include "sdk/frontend/guards.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "sdk/frontend/arithmetic.h"
#include "sdk/frontend/movement.h"
#include "sdk/package/guard_names.h"

namespace npukit::frontend {

namespace {

// Every integer up to this size is a float, and no larger integer rounds to one of them.
constexpr double kMaxExact = 0x1p24 - 1;

class Guards {
 public:
  Guards(const AtenGraph& program, Translation& translation)
      : translation_(translation), graph_(*translation.graph), sizes_(graph_.size(), kInfinity) {
    for (size_t i = 0; i < program.inputs.size(); ++i) {
      const DType dtype = program.tensors[program.inputs[i].id].type.dtype;
      if (SizeOf(dtype) <= 2)
        sizes_[translation.inputs[i]->id] = std::ldexp(1, 8 * static_cast<int>(SizeOf(dtype)));
    }
  }

  void Add() && {
    std::vector<bool> live(graph_.size());
    for (const auto& [name, term] : translation_.outputs) live[term->id] = true;
    for (int32_t id = graph_.size(); id-- > 0;) {
      if (!live[id] || graph_.at(id).constant()) continue;
      for (const Term operand : graph_.at(id)->operands) {
        if (operand) live[operand->id] = true;
      }
    }
    for (int32_t id = 0; id < std::ssize(live); ++id) {
      if (live[id]) Visit(graph_.at(id));
    }
    if (integers_) translation_.outputs.emplace_back(kIntegerGuard, integers_);
    if (indices_) translation_.outputs.emplace_back(kIndexGuard, indices_);
  }

 private:
  double Size(Term term) const { return sizes_[term->id]; }
  bool MayBeInexact(Term term) const {
    return term && !IsFloat(term.dtype()) && Size(term) > kMaxExact;
  }

  // Adds to `guard` a number that is positive if `x` has an element outside the range. It is an
  // integer, and so is computed in fp32 at every precision.
  static void Require(Term x, double low, double high, Term& guard) {
    if (x.elements() == 0) return;
    x = Compact(x);
    const Term outside = Less(Number(x, high), x) + Less(x, Number(x, low));
    const Term any = Largest(Reshape(outside, {x.elements()}), 0);
    guard = guard ? guard + any : any;
  }

  // Whether a rounded operand could change the result by more than its own rounding.
  bool NeedsExactOperands(Term term) const {
    if (term.is(Kind::kLess) || term.is(Kind::kEqual))
      return MayBeInexact(term[0]) && MayBeInexact(term[1]);
    // A quotient of integers is often rounded down next.
    if (term.is(Kind::kDiv)) return !IsFloat(term[0].dtype()) && !IsFloat(term[1].dtype());
    return !IsFloat(term.dtype()) &&
           (term.is(Kind::kAdd) || term.is(Kind::kSub) || term.is(Kind::kMul) ||
            term.is(Kind::kSum) || term.is(Kind::kMatmul) || term.is(Kind::kAlongAxis));
  }

  // The largest magnitude that an integer term can have.
  double Bound(Term term) {
    if (term.dtype() == DType::kBool) return 1;
    if (term.constant()) {
      const Tensor* known = graph_.Peek(Compact(term));
      if (known == nullptr) return kInfinity;
      double size = 0;
      for (const double value : known->values<double>()) size = std::max(size, std::abs(value));
      return size;
    }
    switch (term.kind()) {
      case Kind::kInput:
        return Size(term);
      case Kind::kAdd:
      case Kind::kSub:
        return Size(term[0]) + Size(term[1]);
      case Kind::kMul:
        return Size(term[0]) * Size(term[1]);
      case Kind::kSum:
        return Size(term[0]) * static_cast<double>(term[0].dim(term.Int("axis")));
      case Kind::kMatmul:
        return Size(term[0]) * Size(term[1]) * static_cast<double>(term[0].dim(-1));
      case Kind::kResult:
        return static_cast<double>(term[0][0].dim(term[0].Int("axis")));
      case Kind::kIndex:
        return static_cast<double>(term.Int("size"));
      case Kind::kTake:
        return Size(term[0]);
      default:
        double size = 0;
        for (const Term operand : term->operands)
          size = std::max(size, operand ? Size(operand) : 0);
        return size;
    }
  }

  // The runtime checks an input that indexes a table itself.
  static bool IsChecked(Term index) {
    while (index.is(Kind::kReshape) || index.is(Kind::kPermute)) index = index[0];
    return index.constant() || index.is(Kind::kInput) || index.is(Kind::kIndex);
  }

  void Visit(Term term) {
    if (!term.constant() && NeedsExactOperands(term)) {
      for (const Term operand : term->operands) {
        if (!MayBeInexact(operand)) continue;
        Require(operand, -kMaxExact, kMaxExact, integers_);
        sizes_[operand->id] = kMaxExact;
      }
    }
    if (term.is(Kind::kIndex))
      Require(term[0], 0, static_cast<double>(term.Int("size") - 1), indices_);
    if (term.is(Kind::kTake) && !IsChecked(term[1]))
      Require(term[1], 0, static_cast<double>(term[0].dim(term.Int("axis")) - 1), indices_);
    if (!IsFloat(term.dtype())) sizes_[term->id] = Bound(term);
  }

  Translation& translation_;
  TermGraph& graph_;
  // By id, for the terms of the program itself.
  std::vector<double> sizes_;
  Term integers_;
  Term indices_;
};

}  // namespace

void AddGuards(const AtenGraph& program, Translation& translation) {
  Guards(program, translation).Add();
}

}  // namespace npukit::frontend
