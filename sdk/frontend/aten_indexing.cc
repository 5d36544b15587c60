// The ops that read or write at indices.
#include <algorithm>
#include <cmath>

#include "sdk/frontend/arithmetic.h"
#include "sdk/frontend/call.h"
#include "sdk/frontend/movement.h"

namespace npukit::frontend {
namespace {

// True along a new last axis of `size` where that axis's position is the index.
Term OneHot(Term indices, int64_t size) {
  return Equal(Unsqueeze(indices, indices.rank()), indices.graph().Range(size));
}

bool IsComputed(Term index) {
  while (IsMovement(index.kind()) && !index.is(Kind::kConcat)) index = index[0];
  return !index.constant() && !index.is(Kind::kInput) && !index.is(Kind::kResult);
}

bool MayHoldNonFinite(Term x) {
  if (!IsFloat(x.dtype()) || x.is(Kind::kStored)) return false;
  if (!x.constant()) return true;
  const Tensor* known = x.graph().Peek(x);
  return known != nullptr &&
         !std::ranges::all_of(known->values<double>(), [](double v) { return std::isfinite(v); });
}

// Computed indices pick their rows through a product, in which one NaN or infinity would spoil all
// of them. So those are picked as two flags, of which a NaN has both: 1 / 0 - 1 / 0 is NaN.
Term Pick(Term x, int64_t axis, Term index) {
  if (!IsComputed(index) || !MayHoldNonFinite(x)) return Take(x, axis, index);
  const Term high = Or(IsNan(x), IsInfinity(x, 1));
  const Term low = Or(IsNan(x), IsInfinity(x, -1));
  const auto infinity_at = [&](Term flags) {
    const Term picked = Take(flags, axis, index);
    return picked / Not(picked);
  };
  return Take(Where(Or(high, low), Number(x, 0), x), axis, index) +
         (infinity_at(high) - infinity_at(low));
}

// x[indices], as rows of a table in which the indexed axes come first and are merged.
Term Indexed(Term x, const std::vector<Term>& indices) {
  Term row = x.graph().Scalar(0, DType::kI64);
  Shape indexed;
  Shape others;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Term index = axis < std::ssize(indices) ? indices[axis] : Term();
    (index ? indexed : others).push_back(axis);
    if (!index) continue;
    if (index.dtype() != DType::kI64) return x.graph().Fail("with a mask for an index");
    const auto size = static_cast<double>(x.dim(axis));
    row = row * size +
          InRange(Where(Less(index, Number(index, 0)), index + size, index), x.dim(axis));
  }
  const int64_t count = std::ssize(indexed);
  const Term moved = Permute(x, Joined({indexed, others}));
  const Shape table =
      Joined({{NumElements(Axes(moved.shape(), 0, count))}, Axes(moved.shape(), count)});
  Term rows = Pick(Reshape(moved, table), 0, row);
  // Adjacent indices keep their place among the axes.
  const bool adjacent = count > 0 && indexed.back() - indexed.front() == count - 1;
  for (int64_t axis = 0; adjacent && axis < indexed.front(); ++axis)
    rows = MoveAxis(rows, row.rank() + axis, axis);
  return rows;
}

// `base` with `value` written to a chain of movements of it, given as a function.
template <typename View>
Term Assigned(Term base, Term value, View view_of) {
  const Term storage = base.graph().Make({Kind::kStorage, base->type, {}, {{"id", int64_t{-1}}}});
  const Term view = view_of(storage);
  return WriteToView(view, base, Expand(Convert(value, base.dtype()), view.shape()));
}

Results IndexPut(const Call& call) {
  const std::vector<Term> indices = call.Operands("indices");
  const Term x = call.self();
  const Term values = call.Operand("values");
  if (call.Bool("accumulate")) return call.Fail("with `accumulate`");
  if (indices.back().dtype() == DType::kBool && values.elements() == 1 &&
      std::ranges::count(indices, Term()) == std::ssize(indices) - 1) {
    Term mask = indices.back();
    for (int64_t rank = mask.rank() + std::ssize(indices) - 1; rank < x.rank(); ++rank)
      mask = Unsqueeze(mask, mask.rank());
    return Where(mask, Convert(Reshape(values, {}), x.dtype()), x);
  }
  return Assigned(x, values, [&](Term storage) { return Indexed(storage, indices); });
}

// The place in the flattened `x` of each element that `index` picks along `axis`.
Term FlatPlaces(Term x, int64_t axis, Term index) {
  Term place = x.graph().Scalar(0, DType::kI64);
  for (int64_t each = 0; each < x.rank(); ++each) {
    place = place * static_cast<double>(x.dim(each)) +
            (each == axis ? index : Along(x.graph().Range(index.dim(each)), each, x.rank()));
  }
  return place;
}

Results Gather(const Call& call) {
  Term x = call.self();
  const int64_t axis = call.Axis("dim");
  const Term index = call.Operand("index");
  if (index.constant()) return Take(Reshape(x, {x.elements()}), 0, FlatPlaces(x, axis, index));
  for (int64_t each = 0; each < x.rank(); ++each) {
    if (each != axis) x = Slice(x, each, 0, index.dim(each));
  }
  const Term choices = Unsqueeze(MoveAxis(x, axis, x.rank() - 1), axis);
  const Term chosen =
      Where(OneHot(InRange(index, x.dim(axis)), x.dim(axis)), choices, Number(x, 0));
  return Reshape(Sum(chosen, x.rank()), call.shape());
}

Results Scatter(const Call& call) {
  const Term index = call.Operand("index");
  Term value = call.Operand(call.Has("src") ? "src" : "value");
  if (call.Has("reduce")) return call.Fail("with `reduce`");
  for (int64_t axis = 0; axis < value.rank(); ++axis)
    value = Slice(value, axis, 0, index.dim(axis));
  return Assigned(call.self(), value, [&](Term x) {
    return Take(Reshape(x, {x.elements()}), 0, FlatPlaces(x, call.Axis("dim"), index));
  });
}

Results SliceScatter(const Call& call) {
  const Term value = call.Operand("src");
  const int64_t axis = call.Axis("dim", 0);
  const int64_t size = call.self().dim(axis);
  const bool selects = call.Has("index");
  const int64_t start = call.Int(selects ? "index" : "start", 0);
  const auto first =
      static_cast<double>(std::clamp<int64_t>(start < 0 ? start + size : start, 0, size));
  const Term indices = selects ? call.graph().Scalar(first, DType::kI64)
                               : call.graph().Range(value.dim(axis), first, call.Float("step", 1));
  return Assigned(call.self(), value, [&](Term x) { return Take(x, axis, indices); });
}

}  // namespace

std::vector<Rule> IndexingRules() {
  using R = Results;
  return {
      {"embedding", [](const Call& c) -> R { return Pick(c.self(), 0, c.Operand("indices")); }},
      {"index_select",
       [](const Call& c) -> R {
         return Reshape(Pick(c.self(), c.Axis("dim"), c.Operand("index")), c.shape());
       }},
      {"index _unsafe_index",
       [](const Call& c) -> R { return Indexed(c.self(), c.Operands("indices")); }},
      {"index_put _unsafe_index_put", IndexPut},
      {"gather", Gather},
      {"scatter", Scatter},
      {"slice_scatter select_scatter", SliceScatter},
      {"one_hot",
       [](const Call& c) -> R {
         return OneHot(InRange(c.self(), c.Int("num_classes")), c.Int("num_classes"));
       }},
  };
}

}  // namespace npukit::frontend
