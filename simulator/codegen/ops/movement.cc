// Ops that rearrange elements, which DMA does alone.

#include "simulator/codegen/ops/elementwise.h"
#include "simulator/codegen/strided_map.h"

namespace npukit::sim {

// The result shares the memory of the operand.
template <>
void Lower<Op::kReshape>(Lowering& op) {}

template <>
void Lower<Op::kTranspose>(Lowering& op) {
  const View source = OperandView(op, 0);
  View permuted{source.region};
  for (const int64_t axis : op.node.Ints("perm")) permuted.strides.push_back(source.strides[axis]);
  Map(op, op.node.type.shape, {ResultView(op), permuted});
}

template <>
void Lower<Op::kSlice>(Lowering& op) {
  View source = OperandView(op, 0);
  source.offset = op.node.Int("start") * source.strides[op.node.Int("axis")];
  Map(op, op.node.type.shape, {ResultView(op), source});
}

template <>
void Lower<Op::kConcat>(Lowering& op) {
  const int64_t axis = op.node.Int("axis");
  int64_t start = 0;
  for (int i = 0; i < std::ssize(op.operands); ++i) {
    Map(op, op.type(i).shape, {ResultView(op, axis, start), OperandView(op, i)});
    start += op.type(i).dim(axis);
  }
}

template <>
void Lower<Op::kPad>(Lowering& op) {
  const int64_t axis = op.node.Int("axis");
  const int64_t before = op.node.Int("before");
  const auto zeros = [&](int64_t start, int64_t size) {
    Shape shape = op.node.type.shape;
    shape[axis] = size;
    if (size > 0)
      Map(op, shape, {ResultView(op, axis, start)}, Command{.routine = &routines::kZero});
  };
  zeros(0, before);
  Map(op, op.type(0).shape, {ResultView(op, axis, before), OperandView(op, 0)});
  zeros(before + op.type(0).dim(axis), op.node.Int("after"));
}

template <>
void Lower<Op::kGather>(Lowering& op) {
  const int64_t entries = op.type(0).dim(0);
  const int64_t width = op.type(0).elements() / entries;
  const GridTiling tiling(op.spec, {.rows = op.type(1).elements(), .columns = width});
  const Access table{
      .region = op.operands[0], .row_stride = width, .table = op.operands[1], .row_limit = entries};
  Assembler& a = op.AddKernel();
  const TileOperand tile = a.RingFor(op.result, tiling.Ring("rows"));
  tiling.ForEachTile(a, [&](Scalar, Piece rows, Piece columns) {
    a.Load(tile, table,
           {.rows = rows.size,
            .columns = columns.size,
            .offset = columns.start,
            .first_row = rows.start});
    a.Store(tile, {op.result, width}, TileAt(rows, columns, width));
  });
}

}  // namespace npukit::sim
