// Ops that change the size of an image.
#include <limits>

#include "conformance/reference/ops/family.h"

namespace npukit::reference {

template <>
absl::StatusOr<Results> Evaluate<Op::kPool>(const Node& node, Operands in) {
  const bool largest = node.String("reduction") == "max";
  at::Tensor windows =
      Bordered(node, in[0], largest ? -std::numeric_limits<double>::infinity() : 0);
  for (const int axis : {0, 1})
    windows = windows.unfold(1 + axis, node.Ints("window")[axis], node.Ints("stride")[axis]);
  return largest ? windows.amax({4, 5}) : windows.mean({4, 5});
}

template <>
absl::StatusOr<Results> Evaluate<Op::kUpsample>(const Node& node, Operands in) {
  at::Tensor x = in[0];
  for (const int axis : {1, 2}) {
    const int64_t size = node.type.dim(axis);
    const at::Tensor sources = x.new_empty({size}, at::kLong);
    for (int64_t i = 0; i < size; ++i) sources.data_ptr<int64_t>()[i] = i * x.size(axis) / size;
    x = x.index_select(axis, sources);
  }
  return x;
}

}  // namespace npukit::reference
