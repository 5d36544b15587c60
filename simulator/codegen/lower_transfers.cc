#include "simulator/codegen/lower_transfers.h"

namespace npukit::sim {

void LowerGather(Lowering& op) {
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

void LowerKvWrite(Lowering& op) {
  const TensorType& type = op.node.type;
  const int64_t heads = type.dim(1);
  const int64_t block = type.dim(2);
  const int64_t width = type.dim(3);
  const Access pool{.region = op.result,
                    .row_stride = width,
                    .block_rows = block,
                    .block_stride = heads * block * width,
                    .table = op.operands[2],
                    .row_limit = type.dim(0) * block};
  const GridTiling tiling(op.spec, {heads, op.type(2).elements(), width});
  Assembler& a = op.AddKernel();
  const TileOperand tile = a.RingFor(op.operands[1], tiling.Ring("tokens"));
  tiling.ForEachTile(a, [&](Scalar head, Piece rows, Piece columns) {
    a.Load(tile, {op.operands[1], heads * width},
           TileAt(rows, columns, heads * width, head * width));
    a.Store(tile, pool,
            {.rows = rows.size,
             .columns = columns.size,
             .offset = head * (block * width) + columns.start,
             .first_row = rows.start});
  });
}

void LowerAllReduce(Lowering& op) {
  const GridTiling tiling(op.spec, {.columns = op.node.type.elements()});
  Assembler& a = op.AddKernel();
  const TileOperand sum = a.Ring(tiling.Ring("sum"));
  tiling.ForEachTile(a, [&](Scalar, Piece rows, Piece columns) {
    const Arguments<Scalar> at = TileAt(rows, columns, 0);
    a.Produce({.opcode = Opcode::kLinkReduce, .tiles = {sum}, .memory = {op.operands[0]}}, at);
    a.Store(sum, {op.result}, at);
  });
}

void LowerAllGather(Lowering& op) {
  const int64_t chips = op.graph.chips;
  const int64_t width = op.type(0).dim(-1);
  const GridTiling tiling(op.spec, {chips, op.type(0).elements() / width, width});
  Assembler& a = op.AddKernel();
  const TileOperand part = a.RingFor(op.result, tiling.Ring("part"));
  tiling.ForEachTile(a, [&](Scalar hops, Piece rows, Piece columns) {
    Arguments<Scalar> source = TileAt(rows, columns, width);
    source.origin = hops;
    a.Produce({.opcode = Opcode::kLinkLoad, .tiles = {part}, .memory = {op.operands[0], width}},
              source);
    a.Store(part, {op.result, chips * width},
            TileAt(rows, columns, chips * width, (a.chip() + hops) % chips * width));
  });
}

void LowerStage(Lowering& op) {
  op.AddKernel().Issue({.opcode = Opcode::kStage, .memory = {op.operands[0]}, .target = op.result},
                       {.rows = 1, .columns = op.result.bytes / SizeOf(op.result.dtype)});
}

}  // namespace npukit::sim
