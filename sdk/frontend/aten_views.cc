// The ops whose results may share memory with their argument.
#include <algorithm>
#include <numeric>

#include "sdk/frontend/call.h"
#include "sdk/frontend/movement.h"

namespace npukit::frontend {
namespace {

bool Always(const Call& call) { return true; }

bool ReshapesInPlace(const Call& call) {
  const TensorMeta& self = call.self_meta();
  return ViewStrides(self.type.shape, self.strides, call.shape()).has_value();
}

bool ChangesNothing(const Call& call) {
  const TensorMeta& self = call.self_meta();
  return self.type == call.result_meta().type && self.strides == call.result_meta().strides &&
         !call.Bool("copy");
}

Results ToResultShape(const Call& call) {
  if (call.self_meta().type.dtype != call.result_meta().type.dtype)
    return call.Fail("it reads the bits as another type");
  return Reshape(call.self(), call.shape());
}

Results Dropout(const Call& call) {
  if (call.Bool("train", true) && call.Float("p") != 0)
    return call.Fail("in training mode; call model.eval() before the export");
  return call.self();
}

Results PermuteTo(const Call& call) {
  Shape perm = call.Ints("dims");
  for (int64_t& axis : perm) axis = call.Normalised(axis, std::ssize(perm));
  return Permute(call.self(), perm);
}

Results SwapAxes(const Call& call) {
  const bool numpy = call.Has("axis0");
  Shape perm = Counting(std::max<int64_t>(call.self().rank(), 1));
  std::swap(perm[call.Axis(numpy ? "axis0" : "dim0")], perm[call.Axis(numpy ? "axis1" : "dim1")]);
  return Permute(call.self(), Axes(perm, 0, call.self().rank()));
}

Results ReverseAxes(const Call& call) {
  Shape perm(call.self().rank());
  std::iota(perm.rbegin(), perm.rend(), 0);
  return Permute(call.self(), perm);
}

Results MoveAxes(const Call& call) {
  const Term x = call.self();
  const Shape from = call.Ints("source");
  const Shape to = call.Ints("destination");
  if (from.size() != to.size() || x.rank() == 0) return call.Fail("the axes do not pair up");
  Shape perm(x.rank(), -1);
  for (size_t i = 0; i < from.size(); ++i)
    perm[call.Normalised(to[i], x.rank())] = call.Normalised(from[i], x.rank());
  int64_t next = 0;
  for (int64_t& axis : perm) {
    while (axis < 0 && std::ranges::count(perm, next) > 0) ++next;
    if (axis < 0) axis = next;
  }
  return Permute(x, perm);
}

// Python's rule for the start of a slice.
int64_t Start(int64_t start, int64_t size) {
  return std::clamp<int64_t>(start < 0 ? start + size : start, 0, size);
}

Results SliceOf(const Call& call) {
  const Term x = call.self();
  const int64_t axis = call.Axis("dim", 0);
  const int64_t start = Start(call.Int("start", 0), x.dim(axis));
  const int64_t count = NumElements(Axes(call.shape(), axis, axis + 1));
  const int64_t step = call.Int("step", 1);
  if (step == 1) return Slice(x, axis, start, count);
  return Take(x, axis,
              call.graph().Range(count, static_cast<double>(start), static_cast<double>(step)));
}

Results Select(const Call& call) {
  const Term x = call.self();
  const int64_t axis = call.Axis("dim");
  return Reshape(Slice(x, axis, Start(call.Int("index"), x.dim(axis)), 1), call.shape());
}

Results Split(const Call& call) {
  const Term x = call.self();
  const int64_t axis = call.Axis("dim", 0);
  std::vector<Term> parts;
  int64_t start = 0;
  for (size_t i = 0; i < call.results(); ++i) {
    const Shape& shape = call.shape(i);
    // unbind drops the axis.
    const int64_t size =
        std::ssize(shape) == x.rank() ? NumElements(Axes(shape, axis, axis + 1)) : 1;
    parts.push_back(Reshape(Slice(x, axis, start, size), shape));
    start += size;
  }
  return parts;
}

Results Unfold(const Call& call) {
  const int64_t axis = call.Axis("dimension");
  const int64_t size = call.Int("size");
  const int64_t step = call.Int("step");
  const Term indices = call.graph().Table(
      {DType::kI64, Joined({Axes(call.shape(), axis, axis + 1), {size}})}, [&](int64_t i) {
        const int64_t window = i / size;
        return static_cast<double>(window * step + i % size);
      });
  return MoveAxis(Take(call.self(), axis, indices), axis + 1, call.self().rank());
}

Results AsStrided(const Call& call) {
  const TensorMeta& self = call.self_meta();
  const TensorMeta& result = call.result_meta();
  if (ChangesNothing(call) && self.offset == result.offset) return call.self();
  if (self.strides != DenseStrides(self.type.shape))
    return call.Fail("of a tensor that is not contiguous");
  const Term indices = call.graph().Table({DType::kI64, call.shape()}, [&](int64_t i) {
    int64_t index = result.offset - self.offset;
    for (int64_t axis = result.type.rank(); axis-- > 0; i /= result.type.dim(axis))
      index += i % result.type.dim(axis) * result.strides[axis];
    return static_cast<double>(index);
  });
  return Take(Reshape(call.self(), {self.type.elements()}), 0, indices);
}

Results Diagonal(const Call& call) {
  const int64_t down = call.Axis("dim1", 0);
  const int64_t across = call.Axis("dim2", 1);
  const int64_t last = call.self().rank() - 1;
  const Term x =
      MoveAxis(MoveAxis(call.self(), down, last), across - (across > down ? 1 : 0), last);
  const int64_t offset = call.Int("offset", 0);
  const Term indices =
      call.graph().Range(NumElements(Axes(call.shape(), last - 1)),
                         static_cast<double>(offset < 0 ? -offset * x.dim(-1) : offset),
                         static_cast<double>(x.dim(-1) + 1));
  return Take(Reshape(x, Joined({Axes(x.shape(), 0, last - 1), {x.dim(-2) * x.dim(-1)}})), last - 1,
              indices);
}

}  // namespace

std::vector<Rule> ViewRules() {
  return {
      {"view _unsafe_view view_as squeeze unsqueeze unflatten alias detach lift_fresh "
       "resolve_conj resolve_neg positive requires_grad atleast_1d atleast_2d atleast_3d",
       ToResultShape, Always},
      {"reshape reshape_as flatten ravel", ToResultShape, ReshapesInPlace},
      {"to type_as contiguous", [](const Call& c) -> Results { return c.self(); }, ChangesNothing},
      {"clone _to_copy", [](const Call& c) -> Results { return c.self(); }},
      {"dropout feature_dropout alpha_dropout feature_alpha_dropout", Dropout, Always},
      {"native_dropout", Dropout},
      {"permute", PermuteTo, Always},
      {"transpose swapaxes swapdims", SwapAxes, Always},
      {"t numpy_T", ReverseAxes, Always},
      {"mT", [](const Call& c) -> Results { return SwapLastAxes(c.self()); }, Always},
      {"movedim moveaxis", MoveAxes, Always},
      {"expand expand_as broadcast_to",
       [](const Call& c) -> Results { return Expand(c.self(), c.shape()); }, Always},
      {"slice narrow", SliceOf, Always},
      {"select", Select, Always},
      {"split split_with_sizes unsafe_split chunk unsafe_chunk tensor_split unbind", Split, Always},
      {"unfold", Unfold, Always},
      {"as_strided", AsStrided, Always},
      {"diagonal", Diagonal, Always},
  };
}

}  // namespace npukit::frontend
