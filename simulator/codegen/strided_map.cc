#include "simulator/codegen/strided_map.h"

#include <algorithm>

namespace npukit::sim {
namespace {

// `shape` is broadcast to `rank` axes.
View DenseView(const Region& region, const Shape& shape, int64_t rank) {
  View view{region, Shape(rank)};
  int64_t stride = 1;
  for (int64_t back = 1; back <= std::ssize(shape); ++back) {
    const int64_t size = shape[shape.size() - back];
    view.strides[rank - back] = size == 1 ? 0 : stride;
    stride *= size;
  }
  return view;
}

// Drops axes of size 1, merges neighbours that every view walks as one, and leaves at least three.
void Collapse(Shape& shape, std::vector<View>& views) {
  for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    const bool merges =
        axis + 1 < std::ssize(shape) && std::ranges::all_of(views, [&](const View& view) {
          return view.strides[axis] == view.strides[axis + 1] * shape[axis + 1];
        });
    if (merges) shape[axis + 1] *= shape[axis];
    if (!merges && shape[axis] != 1) continue;
    shape.erase(shape.begin() + axis);
    for (View& view : views) view.strides.erase(view.strides.begin() + axis);
  }
  while (shape.size() < 3) {
    shape.insert(shape.begin(), 1);
    for (View& view : views) view.strides.insert(view.strides.begin(), 0);
  }
}

}  // namespace

View OperandView(const Lowering& op, int operand) {
  return DenseView(op.operands[operand], op.type(operand).shape, op.node.type.rank());
}

View ResultView(const Lowering& op, int64_t axis, int64_t start) {
  View view = DenseView(op.result, op.node.type.shape, op.node.type.rank());
  if (start > 0) view.offset = start * view.strides[axis];
  return view;
}

void Map(Lowering& op, Shape shape, std::vector<View> views, std::optional<Command> compute,
         const std::vector<int>& inputs) {
  Collapse(shape, views);
  const int64_t last = std::ssize(shape) - 1;
  // Where the last two axes make only a small tile, the rows of a tile cover a third.
  const bool blocked = shape[last - 2] > 1 && shape[last - 1] * shape[last] < 4096;
  const int64_t outer_axes = last - (blocked ? 2 : 1);
  const GridTiling tiling(op.spec, {.layers = NumElements(std::span(shape).first(outer_axes)),
                                    .rows = shape[last - 1] * (blocked ? shape[last - 2] : 1),
                                    .columns = shape[last]});
  Assembler& a = op.AddKernel();
  std::vector<TileOperand> tiles(views.size());
  for (size_t i = 1; i < views.size(); ++i) {
    tiles[i] = a.RingFor(views[i].region, tiling.Ring("in"));
    if (compute) compute->tiles[inputs[i - 1]] = tiles[i];
  }
  if (compute) {
    compute->tiles[0] = tiles[0] =
        views.size() == 1 ? a.RingFor(op.result, tiling.Ring("zeros")) : a.Ring(tiling.Ring("out"));
  }
  tiling.ForEachTile(a, [&](Scalar layer, Piece rows, Piece columns) {
    const auto transfer = [&](size_t i) {
      const View& view = views[i];
      Access access{.region = view.region,
                    .row_stride = view.strides[last - 1],
                    .column_stride = view.strides[last]};
      if (blocked) {
        access.block_rows = shape[last - 1];
        access.block_stride = view.strides[last - 2];
      }
      Arguments<Scalar> at{.rows = rows.size,
                           .columns = columns.size,
                           .offset = columns.start * access.column_stride + view.offset,
                           .first_row = rows.start};
      Scalar rest = layer;
      for (int64_t axis = outer_axes - 1; axis >= 0; --axis) {
        at.offset = at.offset + rest % shape[axis] * view.strides[axis];
        if (axis > 0) rest = rest / shape[axis];
      }
      if (i > 0) a.Load(tiles[i], access, at);
      if (i == 0) a.Store(tiles[compute ? 0 : 1], access, at);
    };
    for (size_t i = 1; i < views.size(); ++i) transfer(i);
    if (compute) a.Produce(*compute, {.rows = rows.size, .columns = columns.size});
    transfer(0);
  });
}

void MapOperands(Lowering& op, const Command& compute, const std::vector<int>& inputs) {
  std::vector<View> views = {ResultView(op)};
  for (int i = 0; i < std::ssize(op.operands); ++i) views.push_back(OperandView(op, i));
  Map(op, op.node.type.shape, views, compute, inputs);
}

void LowerCopy(Lowering& op) {
  Map(op, {op.node.type.elements()}, {{op.result, {1}}, {op.operands[0], {1}}});
}

}  // namespace npukit::sim
