#include "simulator/codegen/lower_rows.h"

#include <span>

namespace npukit::sim {

void LowerMean(Lowering& op) {
  const std::span<const int64_t> shape = op.type(0).shape;
  const int64_t axis = op.node.Int("axis");
  const int64_t outer = NumElements(shape.first(axis));
  const int64_t length = shape[axis];
  const int64_t inner = NumElements(shape.subspan(axis + 1));

  // The mean runs along the rows of a tile if the axis is the last, and down them otherwise.
  const bool along = inner == 1;
  const Grid grid = along ? Grid{1, outer, length} : Grid{outer, length, inner};
  const GridTiling tiling(op.spec, grid);
  const int64_t kept = along ? outer : inner;
  const int64_t kept_tile = along ? tiling.rows() : tiling.columns();
  const int64_t summed_tile = along ? tiling.columns() : tiling.rows();
  const int64_t pieces = CeilDiv(kept, kept_tile);

  Assembler& a = op.AddKernel();
  const TileOperand x = a.RingFor(op.operands[0], tiling.Ring("x"));
  const TileOperand sums =
      a.Ring({.name = "sums", .rows = along ? kept_tile : 1, .columns = along ? 1 : kept_tile});
  a.ForEachItem(grid.layers * pieces, op.spec.cores, [&](Scalar item) {
    const Scalar layer = item / pieces;
    const Piece piece = PieceOf(item % pieces, kept_tile, kept);
    const Arguments<Scalar> result =
        along ? TileAt(piece, {0, 1}, 1) : TileAt({layer, 1}, piece, inner);
    const Arguments<Scalar> size{.rows = result.rows, .columns = result.columns};
    a.Produce({.opcode = Opcode::kZero, .tiles = {sums}}, size);
    a.For(0, CeilDiv(length, summed_tile), 1, [&](Scalar step) {
      const Piece part = PieceOf(step, summed_tile, length);
      const Arguments<Scalar> at = along ? TileAt(piece, part, length)
                                         : TileAt(part, piece, inner, layer * (length * inner));
      a.Load(x, {op.operands[0], grid.columns}, at);
      a.Issue({.opcode = along ? Opcode::kSumColumns : Opcode::kSumRows, .tiles = {sums, x}},
              {.rows = at.rows, .columns = at.columns});
    });
    a.Issue({.opcode = Opcode::kAffine, .tiles = {sums, sums}, .scale = 1.f / length}, size);
    a.Store(sums, {op.result, 1}, result);
  });
}

void LowerNorm(Lowering& op) {
  const int64_t width = op.node.type.dim(-1);
  const GridTiling tiling(
      op.spec, {.rows = op.node.type.elements() / width, .columns = width, .column_step = width});
  Assembler& a = op.AddKernel();
  Command norm{.opcode = Opcode::kSoftmax,
               .tiles = {a.Ring(tiling.Ring("y")), a.RingFor(op.operands[0], tiling.Ring("x"))}};
  if (op.node.op != Op::kSoftmax) {
    norm.opcode = op.node.op == Op::kRmsNorm ? Opcode::kRmsNorm : Opcode::kLayerNorm;
    norm.shift = op.node.Float("epsilon");
  }
  for (size_t i = 1; i < op.operands.size(); ++i) {
    norm.tiles[i + 1] =
        a.RingFor(op.operands[i], {.name = i == 1 ? "gain" : "bias", .columns = width, .slots = 1});
    a.Load(norm.tiles[i + 1], {op.operands[i]}, {.rows = 1, .columns = width});
  }
  tiling.ForEachTile(a, [&](Scalar, Piece rows, Piece columns) {
    const Arguments<Scalar> at = TileAt(rows, columns, width);
    a.Load(norm.tiles[1], {op.operands[0], width}, at);
    a.Produce(norm, {.rows = rows.size, .columns = width});
    a.Store(norm.tiles[0], {op.result, width}, at);
  });
}

void LowerRopeTable(Lowering& op) {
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
    a.Produce({.opcode = Opcode::kRopeTable,
               .tiles = {table, positions, frequencies},
               .scale = static_cast<float>(op.node.Float("scale"))},
              {.rows = rows.size, .columns = width});
    a.Store(table, {op.result, width}, TileAt(rows, columns, width, batch * (tokens * width)));
  });
}

void LowerRope(Lowering& op) {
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
    a.Produce({.opcode = Opcode::kRope, .tiles = {y, x, table}, .group = type.dim(3)},
              {.rows = rows.size, .columns = columns.size});
    a.Store(y, {op.result, width}, at);
  });
}

}  // namespace npukit::sim
