// Terms that rearrange elements. Axes count from 0. A misfit is a failure of the term's graph.
#ifndef NPUKIT_SDK_FRONTEND_MOVEMENT_H_
#define NPUKIT_SDK_FRONTEND_MOVEMENT_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "sdk/frontend/term.h"

namespace npukit::frontend {

// 0 to `count` - 1.
Shape Counting(int64_t count);

// `shape` with another size along `axis`, if it has that axis.
Shape Resized(Shape shape, int64_t axis, int64_t size);

// The axes from `first` up to `last`, as far as `shape` has them.
Shape Axes(const Shape& shape, int64_t first, int64_t last = kMaxRank);
Shape Joined(const std::vector<Shape>& parts);

// The shape that NumPy broadcasts both to, if it can; Expand finds out.
Shape BroadcastShape(const Shape& a, const Shape& b);

// `x` without the repetition that Expand added.
Term Compact(Term x);

Term Reshape(Term x, const Shape& shape);
Term Unsqueeze(Term x, int64_t axis);
Term Permute(Term x, Shape perm);
Term MoveAxis(Term x, int64_t from, int64_t to);
Term SwapLastAxes(Term x);
Term Expand(Term x, const Shape& shape);
Term Slice(Term x, int64_t axis, int64_t start, int64_t size);
Term Concat(std::vector<Term> parts, int64_t axis);

// A negative amount crops.
Term Pad(Term x, int64_t axis, int64_t before, int64_t after, double fill = 0);

// Replaces `axis` with the axes of `indices`, none of which is negative.
Term Take(Term x, int64_t axis, Term indices);

// `count` entries along `axis`, where entry `i` is entry `source(i)` of `x`.
Term Pick(Term x, int64_t axis, int64_t count, const std::function<int64_t(int64_t)>& source);

// Repeats each entry along `axis`.
Term Stutter(Term x, int64_t axis, int64_t times);

// A vector along `axis`, shaped to broadcast against a tensor of `rank` axes.
Term Along(Term vector, int64_t axis, int64_t rank);

// The movement that made `view`, applied to `base`.
Term Replay(Term view, Term base);

// A view is a chain of movements of a term of kind kStorage. These give its elements when the
// storage holds `contents`, and the contents after `value` is written to it.
Term ReadView(Term view, Term contents);
Term WriteToView(Term view, Term contents, Term value);

}  // namespace npukit::frontend

#endif  // NPUKIT_SDK_FRONTEND_MOVEMENT_H_
