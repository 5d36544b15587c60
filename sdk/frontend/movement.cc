#include "sdk/frontend/movement.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"

namespace npukit::frontend {
namespace {

// Up to this many slices are joined in place of a gather, which would need its axis first.
constexpr size_t kMaxRuns = 16;

Term Misfit(Term x, std::string_view what) {
  return x.graph().Fail(absl::StrCat(what, " does not fit the shape ", ToString(x.shape())));
}

bool HasAxis(Term x, int64_t axis) { return axis >= 0 && axis < x.rank(); }

// What `full` makes. It stays one number however it is rearranged.
bool IsFilled(Term x) { return x.is(Kind::kExpand) && x[0].elements() == 1; }

Term Refill(Term x, const Shape& shape) { return Expand(Reshape(x[0], {}), shape); }

// Starts and sizes. Gives up after one more than `most`.
std::vector<std::pair<int64_t, int64_t>> RunsOf(const Tensor& indices, size_t most) {
  std::vector<std::pair<int64_t, int64_t>> runs;
  for (const double value : indices.values<double>()) {
    const auto index = static_cast<int64_t>(value);
    if (!runs.empty() && runs.back().first + runs.back().second == index) {
      ++runs.back().second;
    } else if (runs.size() <= most) {
      runs.emplace_back(index, 1);
    } else {
      break;
    }
  }
  return runs;
}

Term Put(Term base, int64_t axis, Term indices, Term value) {
  TermGraph& graph = base.graph();
  const Tensor* known = graph.Peek(indices);
  if (known == nullptr || base.dim(axis) > kMaxFoldedElements)
    return graph.Fail("it writes at indices that are not constant");
  Shape sources = Counting(base.dim(axis));
  int64_t next = base.dim(axis);
  for (const double index : known->values<double>()) sources[static_cast<int64_t>(index)] = next++;
  const Term both =
      Concat({base, Reshape(value, Resized(base.shape(), axis, indices.elements()))}, axis);
  return Pick(both, axis, base.dim(axis), [&](int64_t i) { return sources[i]; });
}

// `base` after `value` is written to the one movement `view`.
Term WriteThrough(Term view, Term base, Term value) {
  if (base.shape() != view[0].shape() || base.graph().failed()) return Misfit(base, "the view");
  switch (view.kind()) {
    case Kind::kReshape:
      return Reshape(value, base.shape());
    case Kind::kPermute: {
      Shape inverse(view.rank());
      for (int64_t axis = 0; axis < view.rank(); ++axis) inverse[view.Ints("perm")[axis]] = axis;
      return Permute(value, inverse);
    }
    case Kind::kSlice: {
      const int64_t axis = view.Int("axis");
      const int64_t end = view.Int("start") + view.dim(axis);
      return Concat({Slice(base, axis, 0, view.Int("start")), value,
                     Slice(base, axis, end, base.dim(axis) - end)},
                    axis);
    }
    case Kind::kTake:
      return Put(base, view.Int("axis"), view[1], value);
    default:
      return base.graph().Fail("it writes to an expanded tensor");
  }
}

// The movements of a view, from the last to the first.
std::vector<Term> ChainOf(Term view) {
  constexpr size_t kMaxChain = 256;
  std::vector<Term> chain;
  for (Term link = view; IsMovement(link.kind()); link = link[0]) {
    if (chain.size() == kMaxChain) {
      view.graph().Fail("it is a view of more than 256 views");
      return {};
    }
    chain.push_back(link);
  }
  return chain;
}

}  // namespace

Shape Counting(int64_t count) {
  Shape numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Shape Resized(Shape shape, int64_t axis, int64_t size) {
  if (axis >= 0 && axis < std::ssize(shape)) shape[axis] = size;
  return shape;
}

Shape Axes(const Shape& shape, int64_t first, int64_t last) {
  last = std::clamp<int64_t>(last, 0, std::ssize(shape));
  return {shape.begin() + std::clamp<int64_t>(first, 0, last), shape.begin() + last};
}

Shape Joined(const std::vector<Shape>& parts) {
  Shape shape;
  for (const Shape& part : parts) shape.insert(shape.end(), part.begin(), part.end());
  return shape;
}

Shape BroadcastShape(const Shape& a, const Shape& b) {
  Shape shape = a.size() >= b.size() ? a : b;
  const Shape& other = a.size() >= b.size() ? b : a;
  for (size_t back = 1; back <= other.size(); ++back) {
    int64_t& size = shape[shape.size() - back];
    if (size == 1) size = other[other.size() - back];
  }
  return shape;
}

Term Compact(Term x) { return x.is(Kind::kExpand) ? x[0] : x; }

Term Reshape(Term x, const Shape& shape) {
  if (!ValidateShape(shape).ok() || NumElements(shape) != x.elements())
    return Misfit(x, ToString(shape));
  if (x.is(Kind::kReshape)) x = x[0];
  if (x.shape() == shape) return x;
  if (IsFilled(x)) return Refill(x, shape);
  return x.graph().Make({Kind::kReshape, {x.dtype(), shape}, {x}});
}

Term Unsqueeze(Term x, int64_t axis) {
  return Reshape(x, Joined({Axes(x.shape(), 0, axis), {1}, Axes(x.shape(), axis)}));
}

Term Permute(Term x, Shape perm) {
  if (!std::ranges::is_permutation(perm, Counting(x.rank())))
    return Misfit(x, absl::StrCat("the order ", ToString(perm)));
  Shape shape = perm;
  for (int64_t& size : shape) size = x.dim(size);
  if (IsFilled(x)) return Refill(x, shape);
  if (x.is(Kind::kPermute)) {
    for (int64_t& axis : perm) axis = x.Ints("perm")[axis];
    x = x[0];
  }
  Shape moved = perm;
  std::erase_if(moved, [&](int64_t axis) { return x.dim(axis) == 1; });
  if (std::ranges::is_sorted(moved)) return Reshape(x, shape);
  return x.graph().Make({Kind::kPermute, {x.dtype(), shape}, {x}, {{"perm", perm}}});
}

Term MoveAxis(Term x, int64_t from, int64_t to) {
  if (!HasAxis(x, from) || !HasAxis(x, to)) return Misfit(x, "an axis");
  Shape perm = Counting(x.rank());
  perm.erase(perm.begin() + from);
  perm.insert(perm.begin() + to, from);
  return Permute(x, perm);
}

Term SwapLastAxes(Term x) { return MoveAxis(x, x.rank() - 1, x.rank() - 2); }

Term Expand(Term x, const Shape& shape) {
  if (x.shape() == shape) return x;
  if (x.rank() > std::ssize(shape)) return Misfit(x, ToString(shape));
  for (int64_t back = 1; back <= x.rank(); ++back) {
    if (x.dim(-back) != 1 && x.dim(-back) != shape[shape.size() - back])
      return Misfit(x, ToString(shape));
  }
  x = Compact(x);
  x = Reshape(x, Joined({Shape(shape.size() - x.rank(), 1), x.shape()}));
  if (x.shape() == shape || x.rank() != std::ssize(shape)) return x;
  return x.graph().Make({Kind::kExpand, {x.dtype(), shape}, {x}});
}

Term Slice(Term x, int64_t axis, int64_t start, int64_t size) {
  if (!HasAxis(x, axis) || start < 0 || size < 0 || start + size > x.dim(axis))
    return Misfit(x, absl::StrCat("a slice of ", size, " from ", start));
  if (size == x.dim(axis)) return x;
  const Shape shape = Resized(x.shape(), axis, size);
  if (IsFilled(x)) return Refill(x, shape);
  return x.graph().Make(
      {Kind::kSlice, {x.dtype(), shape}, {x}, {{"axis", axis}, {"start", start}}});
}

Term Concat(std::vector<Term> parts, int64_t axis) {
  const Term first = parts.front();
  std::erase_if(parts, [](Term part) { return part.elements() == 0; });
  if (parts.size() < 2) return parts.empty() ? first : parts[0];
  const Shape section = Resized(parts[0].shape(), axis, 0);
  int64_t total = 0;
  for (const Term part : parts) {
    if (!HasAxis(part, axis) || Resized(part.shape(), axis, 0) != section || total > kMaxElements)
      return Misfit(part, absl::StrCat("joining along axis ", axis));
    total += part.dim(axis);
  }
  return first.graph().Make(
      {Kind::kConcat, {parts[0].dtype(), Resized(section, axis, total)}, parts, {{"axis", axis}}});
}

Term Pad(Term x, int64_t axis, int64_t before, int64_t after, double fill) {
  const int64_t start = std::max<int64_t>(-before, 0);
  x = Slice(x, axis, start, x.dim(axis) - start + std::min<int64_t>(after, 0));
  before = std::max<int64_t>(before, 0);
  after = std::max<int64_t>(after, 0);
  if (before + after == 0 || !HasAxis(x, axis)) return x;
  if (fill != 0 || x.elements() == 0) {
    const Term value = x.graph().Scalar(fill, x.dtype());
    return Concat({Expand(value, Resized(x.shape(), axis, before)), x,
                   Expand(value, Resized(x.shape(), axis, after))},
                  axis);
  }
  return x.graph().Make({Kind::kPad,
                         {x.dtype(), Resized(x.shape(), axis, before + x.dim(axis) + after)},
                         {x},
                         {{"axis", axis}, {"before", before}, {"after", after}}});
}

Term Take(Term x, int64_t axis, Term indices) {
  if (!HasAxis(x, axis) || x.elements() == 0 || indices.dtype() != DType::kI64)
    return Misfit(x, "the index");
  const auto shape_for = [&](Term index) {
    return Joined({Axes(x.shape(), 0, axis), index.shape(), Axes(x.shape(), axis + 1)});
  };
  const Term distinct = Compact(indices);
  if (const Tensor* known = x.graph().Peek(distinct)) {
    for (const double index : known->values<double>()) {
      if (index < 0 || index >= static_cast<double>(x.dim(axis)))
        return Misfit(x, absl::StrCat("the index ", index));
    }
    if (const auto runs = RunsOf(*known, 1); runs.size() == 1) {
      return Expand(Reshape(Slice(x, axis, runs[0].first, runs[0].second), shape_for(distinct)),
                    shape_for(indices));
    }
  }
  return Expand(
      x.graph().Make(
          {Kind::kTake, {x.dtype(), shape_for(distinct)}, {x, distinct}, {{"axis", axis}}}),
      shape_for(indices));
}

Term Pick(Term x, int64_t axis, int64_t count, const std::function<int64_t(int64_t)>& source) {
  const Term indices = x.graph().Table({DType::kI64, {count}},
                                       [&](int64_t i) { return static_cast<double>(source(i)); });
  const Tensor* known = x.graph().Peek(indices);
  if (known == nullptr || count == 0) return Take(x, axis, indices);
  const auto runs = RunsOf(*known, kMaxRuns);
  if (runs.size() > kMaxRuns) return Take(x, axis, indices);
  std::vector<Term> parts;
  parts.reserve(runs.size());
  for (const auto& [start, size] : runs) parts.push_back(Slice(x, axis, start, size));
  return Concat(parts, axis);
}

Term Stutter(Term x, int64_t axis, int64_t times) {
  const Term column = Unsqueeze(x, axis + 1);
  const Term repeated = Expand(column, Resized(column.shape(), axis + 1, times));
  return Reshape(repeated, Resized(x.shape(), axis, repeated.dim(axis) * repeated.dim(axis + 1)));
}

Term Along(Term vector, int64_t axis, int64_t rank) {
  return Reshape(vector,
                 Resized(Shape(std::max<int64_t>(rank - axis, 0), 1), 0, vector.elements()));
}

Term Replay(Term view, Term base) {
  switch (view.kind()) {
    case Kind::kReshape:
      return Reshape(base, view.shape());
    case Kind::kPermute:
      return Permute(base, view.Ints("perm"));
    case Kind::kSlice:
      return Slice(base, view.Int("axis"), view.Int("start"), view.dim(view.Int("axis")));
    case Kind::kTake:
      return Take(base, view.Int("axis"), view[1]);
    default:
      return Expand(base, view.shape());
  }
}

Term ReadView(Term view, Term contents) {
  if (view.elements() == 0 && !view.is(Kind::kStorage)) return view;
  const std::vector<Term> chain = ChainOf(view);
  for (const Term link : std::views::reverse(chain)) contents = Replay(link, contents);
  return contents;
}

Term WriteToView(Term view, Term contents, Term value) {
  if (view.elements() == 0) return contents;
  for (const Term link : ChainOf(view))
    value = WriteThrough(link, ReadView(link[0], contents), value);
  return value;
}

}  // namespace npukit::frontend
