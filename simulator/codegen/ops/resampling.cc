// Ops that change the size of an image. DMA brings the pixels under each tap of their window.

#include "simulator/codegen/lowering.h"
#include "simulator/codegen/ops/elementwise.h"

namespace npukit::sim {
namespace {

GridTiling TilePixels(const Lowering& op) {
  const int64_t channels = op.node.type.dim(3);
  return {op.spec, {.rows = op.node.type.elements() / channels, .columns = channels}};
}

void LoadTap(const Lowering& op, Assembler& a, TileOperand tile, const Patches& patches, Scalar tap,
             Piece pixels, Piece channels) {
  a.Load(tile, {.region = op.operands[0], .row_stride = patches.channels, .patches = patches},
         {.rows = pixels.size,
          .columns = channels.size,
          .first_row = pixels.start,
          .origin = tap * patches.channels + channels.start});
}

}  // namespace

template <>
void Lower<Op::kPool>(Lowering& op) {
  const int64_t width = op.node.type.dim(3);
  const bool largest = op.node.String("reduction") == "max";
  Patches patches = op.Windows(width);
  // The padding is smaller than the window, so the nearest pixel is under the window already.
  patches.clamps = largest;
  const int64_t taps = patches.down.window.taps * patches.across.window.taps;
  const GridTiling tiling = TilePixels(op);
  Assembler& a = op.AddKernel();
  TileRing ring = tiling.Ring("x");
  ring.slots = 3;
  const TileOperand x = a.RingFor(op.operands[0], ring);
  const TileOperand y = a.Ring(tiling.Ring("y"));
  tiling.ForEachTile(a, [&](Scalar, Piece pixels, Piece channels) {
    const Arguments<Scalar> size{.rows = pixels.size, .columns = channels.size};
    LoadTap(op, a, x, patches, 0, pixels, channels);
    a.Produce({.routine = &routines::kActivate, .tiles = {y, x}}, size);
    a.For(1, taps, 1, [&](Scalar tap) {
      LoadTap(op, a, x, patches, tap, pixels, channels);
      a.Issue({.routine = largest ? &routines::kMax : &routines::kAdd, .tiles = {y, y, x}}, size);
    });
    if (!largest)
      a.Issue({.routine = &routines::kAffine, .tiles = {y, y}, .scale = 1.f / taps}, size);
    a.Store(y, {op.result, width}, TileAt(pixels, channels, width));
  });
}

template <>
void Lower<Op::kUpsample>(Lowering& op) {
  const auto along = [&](int axis) {
    const int64_t from = op.type(0).dim(axis);
    const int64_t to = op.node.type.dim(axis);
    return Patches::Axis{.window = {.size = from, .stride = from}, .places = to, .divisor = to};
  };
  const int64_t width = op.node.type.dim(3);
  const Patches patches{along(1), along(2), width};
  const GridTiling tiling = TilePixels(op);
  Assembler& a = op.AddKernel();
  const TileOperand tile = a.RingFor(op.result, tiling.Ring("pixels"));
  tiling.ForEachTile(a, [&](Scalar, Piece pixels, Piece channels) {
    LoadTap(op, a, tile, patches, 0, pixels, channels);
    a.Store(tile, {op.result, width}, TileAt(pixels, channels, width));
  });
}

}  // namespace npukit::sim
