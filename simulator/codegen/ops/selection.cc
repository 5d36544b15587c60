// Ops that choose among elements by their values.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "simulator/codegen/strided_map.h"
#include "simulator/execution/operation.h"

namespace npukit::sim {
namespace {

// t0 = t2 where t1 > 0, and t3 elsewhere.
void RunSelect(const VectorRow& row) {
  thread_local std::vector<float> room;
  room.resize(row.count);
  const float* condition = row.Input();
  const float* a = row.Read(2, row.index, row.spare);
  const float* b = row.Read(3, row.index, room.data());
  for (int64_t i = 0; i < row.count; ++i) row.out[i] = condition[i] > 0 ? a[i] : b[i];
}

// A comparison, and a move under its mask.
constexpr VectorRoutine kSelect("select", Fixed<InstructionMix{.arithmetic = 2}>, RunSelect);

// t0 = the elements that the indices t1 name, where they are among the `depth` from `origin` that
// t2 holds. The first step zeroes the rest.
void RunPick(const VectorRow& row) {
  const auto& [kernel, command, arguments, tiles] = row.operation;
  const int64_t size = SizeOf(tiles[0].dtype);
  std::byte* const target = tiles[0].Row(row.index);
  if (arguments.origin == 0) std::memset(target, 0, row.count * size);
  for (int64_t i = 0; i < row.count; ++i) {
    const int64_t at = ReadIndex(tiles[1].Row(row.index), i) - arguments.origin;
    if (at >= 0 && at < arguments.depth)
      std::memcpy(target + i * size, tiles[2].Row(row.index) + at * size, size);
  }
}
constexpr VectorRoutine kPick("pick", Fixed<InstructionMix{.arithmetic = 1, .shuffle = 1}>,
                              RunPick);

// An element of a row, with its bits as its type stores them.
struct Candidate {
  float value;
  int32_t index;
  uint32_t bits;
};

// t0 and t1 hold the values and indices of the first `group` elements, in order, among the columns
// before `origin`; an index of -1 marks an empty place. This takes in t2, which holds the columns
// from there on. With the value t3 and the index t4, only what comes after that element counts. The
// order descends if `scale` is positive.
void RunTopKStep(const VectorRow& row) {
  const auto& [kernel, command, arguments, tiles] = row.operation;
  const auto precedes = [descends = command.scale > 0](const Candidate& a, const Candidate& b) {
    const auto above = [](float x, float y) { return x > y || (std::isnan(x) && !std::isnan(y)); };
    if (above(a.value, b.value)) return descends;
    return above(b.value, a.value) ? !descends : a.index < b.index;
  };
  const int64_t size = SizeOf(tiles[0].dtype);
  thread_local std::vector<Candidate> candidates;
  thread_local std::vector<float> room;
  // Without a tile of indices, the values are those of the columns from `origin`.
  const auto add = [&](int values_tile, const std::byte* indices, int64_t count) {
    room.resize(count);
    const float* values = row.Read(values_tile, row.index, room.data(), count);
    for (int64_t i = 0; i < count; ++i) {
      const int32_t index =
          indices != nullptr ? ReadIndex(indices, i) : row.operation.arguments.origin + i;
      if (index < 0) break;
      candidates.push_back({values[i], index});
      std::memcpy(&candidates.back().bits,
                  row.operation.tiles[values_tile].Row(row.index) + i * size, size);
    }
  };
  candidates.clear();
  if (arguments.origin > 0) add(0, tiles[1].Row(row.index), command.group);
  const int64_t held = std::ssize(candidates);
  add(2, nullptr, row.count);
  if (command.has(3)) {
    add(3, tiles[4].Row(row.index), 1);
    const Candidate bound = candidates.back();
    std::erase_if(candidates, [&](const Candidate& x) { return !precedes(bound, x); });
  }
  const auto fresh = candidates.begin() + held;
  const auto last = fresh + std::min(command.group, candidates.end() - fresh);
  std::partial_sort(fresh, last, candidates.end(), precedes);
  std::inplace_merge(candidates.begin(), fresh, last, precedes);
  candidates.resize(command.group, {.index = -1});
  for (int64_t i = 0; i < command.group; ++i) {
    std::memcpy(tiles[0].Row(row.index) + i * size, &candidates[i].bits, size);
    std::memcpy(tiles[1].Row(row.index) + i * sizeof(int32_t), &candidates[i].index,
                sizeof(int32_t));
  }
}

// A bitonic network sorts runs of k = 2^s elements in s (s + 1) / 2 stages, and merges each into
// the best so far in s + 1 more. A stage exchanges lanes of values and of indices, compares, and
// moves both under the mask.
InstructionMix TopKStepCost(const Command& command) {
  const int s = std::bit_width(static_cast<uint64_t>(command.group - 1));
  const int stages = s * (s + 1) / 2 + s + 1;
  return {.arithmetic = 3 * stages + 2 * command.has(3), .shuffle = 2 * stages};
}
constexpr VectorRoutine kTopKStep("top_k_step", TopKStepCost, RunTopKStep,
                                  {.written = 2, .extent = 2});

// A kernel that fills `places` columns of both results, from column `first`.
void FindPlaces(Lowering& op, const GridTiling& tiling, int64_t first, int64_t places) {
  const int64_t k = op.node.Int("k");
  const int64_t width = op.type(0).dim(-1);
  const int64_t count = op.type(0).elements() / width;
  const Region& all_indices = op.further_results[0];
  Assembler& a = op.AddKernel();
  const auto ring = [&](const Region& region, std::string_view name, int64_t columns) {
    if (columns == 0) return TileOperand();
    return a.RingFor(region, {.name = name, .rows = tiling.rows(), .columns = columns});
  };
  const TileOperand x = a.RingFor(op.operands[0], tiling.Ring("x"));
  const TileOperand values = ring(op.result, "values", places);
  const TileOperand indices = ring(all_indices, "indices", places);
  const TileOperand last_value = ring(op.result, "last_value", first > 0 ? 1 : 0);
  const TileOperand last_index = ring(all_indices, "last_index", first > 0 ? 1 : 0);
  a.ForEachItem(CeilDiv(count, tiling.rows()), op.spec.cores, [&](Scalar item) {
    const Piece rows = PieceOf(item, tiling.rows(), count);
    a.Load(last_value, {op.result, k}, TileAt(rows, {first - 1, 1}, k));
    a.Load(last_index, {all_indices, k}, TileAt(rows, {first - 1, 1}, k));
    a.Rotate(values);
    a.Rotate(indices);
    a.For(0, CeilDiv(width, tiling.columns()), 1, [&](Scalar step) {
      const Piece columns = PieceOf(step, tiling.columns(), width);
      a.Load(x, {op.operands[0], width}, TileAt(rows, columns, width));
      a.Issue({.routine = &kTopKStep,
               .tiles = {values, indices, x, last_value, last_index},
               .scale = op.node.String("order") == "descending" ? 1.f : -1.f,
               .group = places},
              {.rows = rows.size, .columns = columns.size, .origin = columns.start});
    });
    a.Store(values, {op.result, k}, TileAt(rows, {first, places}, k));
    a.Store(indices, {all_indices, k}, TileAt(rows, {first, places}, k));
  });
}

}  // namespace

template <>
void Lower<Op::kSelect>(Lowering& op) {
  MapOperands(op, {.routine = &kSelect});
}

// A row may be as long as a vocabulary, so it streams past its best elements. If even those are too
// many for the scratchpad, it streams again for each part of them.
template <>
void Lower<Op::kTopK>(Lowering& op) {
  const int64_t k = op.node.Int("k");
  const int64_t width = op.type(0).dim(-1);
  const GridTiling tiling(op.spec, {.rows = op.type(0).elements() / width, .columns = width});
  // Two slots of values and indices take 16 bytes for each place, in a quarter of the scratchpad.
  const int64_t most = std::max<int64_t>(op.spec.scratchpad.bytes / 64 / tiling.rows(), 1);
  for (int64_t first = 0; first < k; first += most)
    FindPlaces(op, tiling, first, std::min(most, k - first));
}

template <>
void Lower<Op::kGatherElements>(Lowering& op) {
  const int64_t width = op.type(0).dim(-1);
  const int64_t count = op.type(0).elements() / width;
  const int64_t picks = op.node.type.dim(-1);
  const int64_t index_pitch = op.type(1).rank() == 1 ? 0 : picks;
  const GridTiling tiling(op.spec, {.rows = count, .columns = std::max(width, picks)});
  const int64_t tile = tiling.columns();
  const int64_t across = CeilDiv(picks, tile);
  Assembler& a = op.AddKernel();
  const TileOperand x = a.RingFor(op.operands[0], tiling.Ring("x"));
  const TileOperand indices = a.RingFor(op.operands[1], tiling.Ring("indices"));
  const TileOperand picked = a.RingFor(op.result, tiling.Ring("picked"));
  a.ForEachItem(CeilDiv(count, tiling.rows()) * across, op.spec.cores, [&](Scalar item) {
    const Piece rows = PieceOf(item / across, tiling.rows(), count);
    const Piece columns = PieceOf(item % across, tile, picks);
    a.Load(indices, {op.operands[1], index_pitch}, TileAt(rows, columns, index_pitch));
    a.Rotate(picked);
    a.For(0, CeilDiv(width, tile), 1, [&](Scalar step) {
      const Piece part = PieceOf(step, tile, width);
      a.Load(x, {op.operands[0], width}, TileAt(rows, part, width));
      a.Issue(
          {.routine = &kPick, .tiles = {picked, indices, x}},
          {.rows = rows.size, .columns = columns.size, .depth = part.size, .origin = part.start});
    });
    a.Store(picked, {op.result, picks}, TileAt(rows, columns, picks));
  });
}

}  // namespace npukit::sim
