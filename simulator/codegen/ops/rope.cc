// Rotary position embeddings.

#include "simulator/codegen/lowering.h"
#include "simulator/execution/operation.h"

namespace npukit::sim {
namespace {

// t0 = the cosines and then the sines of the position t1 times the frequencies t2.
void RunRopeTable(const VectorRow& row) {
  const int64_t half = row.count / 2;
  const double position = ReadIndex(row.operation.tiles[1].Row(row.index), 0);
  const float* frequencies = row.Read(2, 0, row.spare, half);
  for (int64_t i = 0; i < half; ++i) {
    const double angle = static_cast<float>(position * frequencies[i]);
    row.out[i] = row.command.scale * row.functions.Cos(angle);
    row.out[half + i] = row.command.scale * row.functions.Sin(angle);
  }
}
constexpr VectorRoutine kRopeTable("rope_table",
                                   Fixed<InstructionMix{.arithmetic = 1, .transcendental = 1}>,
                                   RunRopeTable);

// t0 = t1 rotated by the table t2, in heads of `group` elements.
void RunRope(const VectorRow& row) {
  Widen(row.operation.tiles[1].dtype, row.operation.tiles[1].Row(row.index), row.out, row.count);
  const float* table = row.Read(2, row.index, row.spare, row.WidthOf(2));
  for (int64_t i = 0; i < row.count; i += row.command.group)
    Rotate(table, row.out + i, row.WidthOf(2) / 2);
}
constexpr VectorRoutine kRope("rope", Fixed<InstructionMix{.arithmetic = 2, .shuffle = 1}>,
                              RunRope);

}  // namespace

template <>
void Lower<Op::kRopeTable>(Lowering& op) {
  const int64_t tokens = op.node.type.dim(1);
  const int64_t count = op.node.type.dim(3);
  const int64_t width = 2 * count;
  const GridTiling tiling(op.spec, {op.node.type.dim(0), tokens, width, width});
  Assembler& a = op.AddKernel();
  const TileOperand table = a.Ring(tiling.Ring("table"));
  const TileOperand positions =
      a.RingFor(op.operands[0], {.name = "positions", .rows = tiling.rows()});
  const TileOperand frequencies =
      a.RingFor(op.operands[1], {.name = "frequencies", .columns = count});
  tiling.ForEachTile(a, [&](Scalar batch, Piece rows, Piece columns) {
    a.Load(positions, {op.operands[0], 1}, TileAt(rows, {0, 1}, 1, batch * tokens));
    a.Load(frequencies, {op.operands[1]},
           {.rows = 1, .columns = count, .offset = batch % op.type(1).dim(0) * count});
    a.Produce({.routine = &kRopeTable,
               .tiles = {table, positions, frequencies},
               .scale = static_cast<float>(op.node.Float("scale"))},
              {.rows = rows.size, .columns = width});
    a.Store(table, {op.result, width}, TileAt(rows, columns, width, batch * (tokens * width)));
  });
}

template <>
void Lower<Op::kRope>(Lowering& op) {
  const TensorType& type = op.node.type;
  const int64_t width = type.dim(2) * type.dim(3);
  const int64_t angles = 2 * op.type(1).dim(3);
  const GridTiling tiling(
      op.spec, {.rows = type.dim(0) * type.dim(1), .columns = width, .column_step = type.dim(3)});
  Assembler& a = op.AddKernel();
  const TileOperand y = a.Ring(tiling.Ring("y"));
  const TileOperand x = a.RingFor(op.operands[0], tiling.Ring("x"));
  const TileOperand table =
      a.RingFor(op.operands[1], {.name = "table", .rows = tiling.rows(), .columns = angles});
  tiling.ForEachTile(a, [&](Scalar, Piece rows, Piece columns) {
    const Arguments<Scalar> at = TileAt(rows, columns, width);
    a.Load(table, {op.operands[1], angles}, TileAt(rows, {0, angles}, angles));
    a.Load(x, {op.operands[0], width}, at);
    a.Produce({.routine = &kRope, .tiles = {y, x, table}, .group = type.dim(3)},
              {.rows = rows.size, .columns = columns.size});
    a.Store(y, {op.result, width}, at);
  });
}

}  // namespace npukit::sim
