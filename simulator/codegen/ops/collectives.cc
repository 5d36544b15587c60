// Ops that combine the values of all chips, over the links of their ring.

#include "simulator/codegen/lowering.h"

namespace npukit::sim {

template <>
void Lower<Op::kAllReduce>(Lowering& op) {
  const GridTiling tiling(op.spec, {.columns = op.node.type.elements()});
  Assembler& a = op.AddKernel();
  const TileOperand sum = a.Ring(tiling.Ring("sum"));
  tiling.ForEachTile(a, [&](Scalar, Piece rows, Piece columns) {
    const Arguments<Scalar> at = TileAt(rows, columns, 0);
    a.Produce({.opcode = Opcode::kLinkReduce, .tiles = {sum}, .memory = {op.operands[0]}}, at);
    a.Store(sum, {op.result}, at);
  });
}

template <>
void Lower<Op::kAllGather>(Lowering& op) {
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

}  // namespace npukit::sim
