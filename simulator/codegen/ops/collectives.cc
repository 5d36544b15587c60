// Ops that combine the values of all chips, over the links of their fabric.
#include "simulator/codegen/ops/collectives.h"

#include <algorithm>
#include <utility>

#include "simulator/codegen/lowering.h"
#include "simulator/timing/fabric.h"

namespace npukit::sim {

namespace {

// A chip whose experts no token of a row chose has only zeros there. It sends its other rows
// straight to the chips that add them: an all-to-all.
void LowerRouted(Lowering& op) {
  const int64_t width = op.node.type.dim(-1);
  const int64_t choices = op.type(1).dim(1);
  const GridTiling tiling(op.spec, {.rows = op.type(1).dim(0), .columns = width});
  Assembler& a = op.AddKernel();
  const TileOperand sum = a.Ring(tiling.Ring("sum"));
  const TileOperand routes =
      a.RingFor(op.operands[1], {.name = "routes", .rows = tiling.rows(), .columns = choices});
  tiling.ForEachTile(a, [&](Scalar, Piece rows, Piece columns) {
    const Arguments<Scalar> at = TileAt(rows, columns, width);
    Arguments<Scalar> routed = at;
    routed.depth = a.CountRouted(
        a.Load(routes, {op.operands[1], choices}, TileAt(rows, {0, choices}, choices)));
    a.Produce({.opcode = Opcode::kLinkReduce,
               .tiles = {sum, routes},
               .memory = {op.operands[0], width},
               .scatter = PlanAllToAll(op.spec, op.graph.chips),
               .gather = PlanGatherOfSums(op.spec, op.graph.chips)},
              routed);
    a.Store(sum, {op.result, width}, at);
  });
}

}  // namespace

template <>
void Lower<Op::kAllReduce>(Lowering& op) {
  const AllReducePlan plan = PlanAllReduce(op.spec, op.graph.chips, op.operands[0].bytes);
  // An all-to-all saves no latency, so it is no match for one lap.
  if (op.operands.size() > 1 && op.operands[1].present() && plan.gather.bytes > 0 &&
      op.type(1).dim(1) <= op.node.type.dim(-1))
    return LowerRouted(op);
  const GridTiling tiling(op.spec, {.columns = op.node.type.elements()});
  Assembler& a = op.AddKernel();
  const TileOperand sum = a.Ring(tiling.Ring("sum"));
  tiling.ForEachTile(a, [&](Scalar, Piece rows, Piece columns) {
    const Arguments<Scalar> at = TileAt(rows, columns, 0);
    Arguments<Scalar> dense = at;
    dense.depth = 1;
    a.Produce({.opcode = Opcode::kLinkReduce,
               .tiles = {sum},
               .memory = {op.operands[0]},
               .scatter = plan.scatter,
               .gather = plan.gather},
              dense);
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
    a.Produce({.opcode = Opcode::kLinkLoad,
               .tiles = {part},
               .memory = {op.operands[0], width},
               .gather = PlanAllGather(op.spec, chips)},
              source);
    a.Store(part, {op.result, chips * width},
            TileAt(rows, columns, chips * width, (a.chip() + hops) % chips * width));
  });
}

void OverlapScatter(const Spec& spec, Kernel& producer, Kernel& all_reduce) {
  Command& reduce = *std::ranges::find(all_reduce.commands, Opcode::kLinkReduce, &Command::opcode);
  const Region& parts = reduce.memory.region;
  // A tile keeps its slot until it has arrived, which pays only if sending takes longer than that.
  if (spec.fabric.topology == Topology::kOneWayRing || reduce.has(1) != 0 ||
      reduce.gather.bytes == 0 || parts.bytes * reduce.scatter.cycles < 4 * reduce.scatter.latency)
    return;
  const auto store = std::ranges::find(producer.commands, Opcode::kStore, &Command::opcode);
  if (std::ranges::count(producer.commands, Opcode::kStore, &Command::opcode) != 1) return;
  const Region& stored = store->memory.region;
  if (stored.space != parts.space || stored.buffer != parts.buffer || stored.offset != parts.offset)
    return;
  store->queue = kLink;
  store->scatter = std::exchange(reduce.scatter, {});
}

}  // namespace npukit::sim
