// The rounding of activations to a format of a few bits.
#include <algorithm>
#include <bit>
#include <cmath>

#include "simulator/codegen/lowering.h"
#include "simulator/execution/operation.h"

namespace npukit::sim {
namespace {

// The values of an element. Those between two powers of two are `fraction` of the lower apart, and
// no two are closer than `least_step`.
struct Levels {
  float Nearest(float x) const {
    const float bounded = std::clamp(x, lowest, largest);
    const float binade = std::bit_cast<float>(std::bit_cast<uint32_t>(bounded) & 0x7F800000);
    const float step = std::max(least_step, binade * fraction);
    // Adding this pushes the fraction bits out of a float, to the nearest even.
    constexpr float kWhole = 0x1.8p23F;
    return (bounded / step + kWhole - kWhole) * step;
  }

  float lowest;
  float largest;
  float least_step;
  float fraction;
};

constexpr Levels kInt8{-128, 127, 1, 0};
constexpr Levels kE4M3{-448, 448, 0x1p-9, 0x1p-3};
constexpr Levels kE2M1{-6, 6, 0.5, 0.5};

enum class RowScale : uint8_t { kNone, kF32, kE8M0, kE4M3 };

// t0, of one column, = the largest magnitude in t1, and from the second step on, in itself.
void RunLargest(const VectorRow& row) {
  const float* x = row.Read(1, row.index, row.spare);
  float largest = row.operation.arguments.origin == 0 ? 0 : *row.out;
  for (int64_t i = 0; i < row.count; ++i) largest = std::max(largest, std::abs(x[i]));
  *row.out = largest;
}
constexpr VectorRoutine kLargest("largest", Fixed<InstructionMix{.arithmetic = 1, .reduce = 1}>,
                                 RunLargest, {.extent = 1});

// t0 = t1 on the element's levels, under the scale that follows from [the largest magnitude t2]
// [and the tensor's scale t3]. `group` is the RowScale.
template <const Levels& kLevels>
void RunQuantize(const VectorRow& row) {
  float scale = row.command.has(3) ? *row.Read(3, 0, row.spare, 1) : 1;
  const float top = row.command.has(2) ? *row.operation.tiles[2].Floats(row.index) / scale : 0;
  switch (static_cast<RowScale>(row.command.group)) {
    case RowScale::kNone:
      break;
    case RowScale::kF32:
      scale *= top / kLevels.largest;
      break;
    case RowScale::kE4M3:
      scale *= kE4M3.Nearest(top / kLevels.largest);
      break;
    case RowScale::kE8M0:
      scale *=
          std::isnormal(top) ? std::ldexp(1.F, std::ilogb(top) - std::ilogb(kLevels.largest)) : top;
  }
  const float* x = row.Input();
  for (int64_t i = 0; i < row.count; ++i)
    row.out[i] = scale < 0x1p-126F ? x[i] * 0 : kLevels.Nearest(x[i] / scale) * scale;
}

// A multiplication by the scale's reciprocal, a clamp and a conversion.
template <const Levels& kLevels>
constexpr VectorRoutine kQuantize("quantize", Fixed<InstructionMix{.arithmetic = 3}>,
                                  RunQuantize<kLevels>);

}  // namespace

// A row that is longer than a tile is read twice.
template <>
void Lower<Op::kFakeQuantize>(Lowering& op) {
  const std::string& element = op.node.String("element");
  const std::string& kind = op.node.String("row_scale");
  const RowScale row_scale = kind == "none"   ? RowScale::kNone
                             : kind == "f32"  ? RowScale::kF32
                             : kind == "e8m0" ? RowScale::kE8M0
                                              : RowScale::kE4M3;
  const int64_t width = op.node.type.dim(-1);
  const int64_t count = op.node.type.elements() / width;
  const GridTiling tiling(op.spec, {.rows = count, .columns = width});
  const int64_t steps = CeilDiv(width, tiling.columns());
  Assembler& a = op.AddKernel();
  const TileOperand x = a.RingFor(op.operands[0], tiling.Ring("x"));
  const TileOperand y = a.Ring(tiling.Ring("y"));
  const TileOperand scale = a.RingFor(op.operands[1], {.name = "scale"});
  const TileOperand largest = row_scale == RowScale::kNone
                                  ? TileOperand()
                                  : a.Ring({.name = "largest", .rows = tiling.rows()});
  a.ForEachItem(CeilDiv(count, tiling.rows()), op.spec.cores, [&](Scalar item) {
    const Piece rows = PieceOf(item, tiling.rows(), count);
    const auto sweep = [&](bool loads, const auto& body) {
      a.For(0, steps, 1, [&](Scalar step) {
        const Piece columns = PieceOf(step, tiling.columns(), width);
        if (loads) a.Load(x, {op.operands[0], width}, TileAt(rows, columns, width));
        body(columns, Arguments<Scalar>{
                          .rows = rows.size, .columns = columns.size, .origin = columns.start});
      });
    };
    a.Load(scale, {op.operands[1], 1}, {.rows = 1, .columns = 1});
    if (largest.present()) {
      a.Rotate(largest);
      sweep(true, [&](Piece, const Arguments<Scalar>& size) {
        a.Issue({.routine = &kLargest, .tiles = {largest, x}}, size);
      });
    }
    sweep(steps > 1 || !largest.present(), [&](Piece columns, const Arguments<Scalar>& size) {
      a.Produce({.routine = element == "int8"   ? &kQuantize<kInt8>
                            : element == "e4m3" ? &kQuantize<kE4M3>
                                                : &kQuantize<kE2M1>,
                 .tiles = {y, x, largest, scale},
                 .group = static_cast<int64_t>(row_scale)},
                size);
      a.Store(y, {op.result, width}, TileAt(rows, columns, width));
    });
  });
}

}  // namespace npukit::sim
