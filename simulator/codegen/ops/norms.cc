// Reductions, and the norms that are built on them.
#include <algorithm>
#include <span>
#include <string_view>

#include "simulator/codegen/lowering.h"
#include "simulator/codegen/ops/elementwise.h"
#include "simulator/execution/operation.h"

namespace npukit::sim {
namespace {

// The one row of t0 += each row of t1.
void RunSumRows(const VectorRow& row) {
  float* const sums = row.operation.tiles[0].Floats(0);
  Combine(Arithmetic::kAdd, sums, row.Read(1, row.index, row.spare), sums, row.count);
}
constexpr VectorRoutine kSumRows("sum_rows", Fixed<InstructionMix{.arithmetic = 1}>, RunSumRows,
                                 {.extent = 1, .sums_rows = true});

// The one column of t0 += each column of t1.
void RunSumColumns(const VectorRow& row) {
  *row.out += Sum(row.Read(1, row.index, row.spare), row.count);
}
constexpr VectorRoutine kSumColumns("sum_columns", Fixed<InstructionMix{.reduce = 1}>,
                                    RunSumColumns, {.extent = 1});

// Each element of t0 = scale * the sum of its run of `group` in t1, + shift.
void RunSumGroups(const VectorRow& row) {
  const float* x = row.Input();
  for (int64_t i = 0; i < row.count; i += row.command.group) {
    std::fill_n(row.out + i, row.command.group,
                Sum(x + i, row.command.group) * row.command.scale + row.command.shift);
  }
}
constexpr VectorRoutine kSumGroups("sum_groups", Fixed<InstructionMix{.reduce = 1}>, RunSumGroups);

// t0 = (t1 - t2) [* t3] [+ t4], where t2 to t4 are one row each.
void RunCenter(const VectorRow& row) {
  row.Apply(Arithmetic::kSub, row.Input(), 2, 0);
  row.Apply(Arithmetic::kMul, row.out, 3, 0);
  row.Apply(Arithmetic::kAdd, row.out, 4, 0);
}
InstructionMix CenterCost(const Command& command) { return {.arithmetic = 1 + command.has(3)}; }
constexpr VectorRoutine kCenter("center", CenterCost, RunCenter);

// t0 = sqrt(t1), for a variance of any size.
void RunRoot(const VectorRow& row) {
  const float* x = row.Input();
  for (int64_t i = 0; i < row.count; ++i) row.out[i] = row.functions.Sqrt(x[i]);
}
constexpr VectorRoutine kRoot("root", Fixed<InstructionMix{.transcendental = 1}>, RunRoot);

// t0 = softmax(t1).
void RunSoftmax(const VectorRow& row) {
  const float* x = row.Input();
  const float total = row.functions.ExpAndSum(x, 1, Maximum(x, row.count), row.out, row.count);
  ScaleShift(row.out, 1 / total, kNoShift, row.out, row.count);
}
constexpr VectorRoutine kSoftmax(
    "softmax", Fixed<InstructionMix{.arithmetic = 2, .transcendental = 1, .reduce = 2}>,
    RunSoftmax);

// A row is normalized as (x + shift) * scale.
struct Moments {
  float shift = kNoShift;
  float scale = 1;
};

// Of a row `x`, with epsilon in the command's `shift`. It may overwrite `room`.
template <bool kCentered>
Moments MomentsOf(const VectorRow& row, const float* x, float* room) {
  Moments moments;
  if (kCentered) {
    moments.shift = -Sum(x, row.count) / row.count;
    ScaleShift(x, 1, moments.shift, room, row.count);
    x = room;
  }
  moments.scale =
      1 / row.functions.Sqrt(SumOfSquares(x, row.count) / row.count + row.command.shift);
  return moments;
}

void ScaleRow(const VectorRow& row, const float* x, float scale) {
  ScaleShift(x, scale, kNoShift, row.out, row.count);
  row.Apply(Arithmetic::kMul, row.out, 2, 0);
  row.Apply(Arithmetic::kAdd, row.out, 3, 0);
}

// t0 = norm(t1) * t2 [+ t3].
template <bool kCentered>
void RunNorm(const VectorRow& row) {
  const float* x = row.Input();
  const Moments moments = MomentsOf<kCentered>(row, x, row.out);
  ScaleRow(row, kCentered ? row.out : x, moments.scale);
}
constexpr VectorRoutine kRmsNorm("rms_norm", Fixed<InstructionMix{.arithmetic = 2, .moment = 1}>,
                                 RunNorm<false>);
constexpr VectorRoutine kLayerNorm("layer_norm",
                                   Fixed<InstructionMix{.arithmetic = 3, .reduce = 1, .moment = 1}>,
                                   RunNorm<true>);

// The two columns of t0 = the moments of t1.
template <bool kCentered>
void RunMoments(const VectorRow& row) {
  const Moments moments = MomentsOf<kCentered>(row, row.Read(1, row.index, row.spare), row.spare);
  row.out[0] = moments.shift;
  row.out[1] = moments.scale;
}
constexpr VectorRoutine kRmsMoments("moments", Fixed<InstructionMix{.moment = 1}>,
                                    RunMoments<false>, {.extent = 1});
constexpr VectorRoutine kLayerMoments(
    "moments", Fixed<InstructionMix{.arithmetic = 1, .reduce = 1, .moment = 1}>, RunMoments<true>,
    {.extent = 1});

// t0 = t1, normalized by the moments t4, * t2 [+ t3].
void RunNormalize(const VectorRow& row) {
  const float* moments = row.operation.tiles[4].Floats(row.index);
  ScaleShift(row.Input(), 1, moments[0], row.out, row.count);
  ScaleRow(row, row.out, moments[1]);
}
constexpr VectorRoutine kNormalize("normalize", Fixed<InstructionMix{.arithmetic = 2}>,
                                   RunNormalize);

// The first pass of a norm that takes two. Returns where each row's moments are.
Region LowerMoments(Lowering& op, const GridTiling& tiling) {
  const int64_t width = op.node.type.dim(-1);
  const Region result = op.placement->Scratch(op.node.type.elements() / width * 2);
  Assembler& a = op.AddKernel();
  const Command measure{.routine = op.node.op == Op::kLayerNorm ? &kLayerMoments : &kRmsMoments,
                        .tiles = {a.Ring({.name = "moments", .rows = tiling.rows(), .columns = 2}),
                                  a.RingFor(op.operands[0], tiling.Ring("x"))},
                        .shift = static_cast<float>(op.node.Float("epsilon"))};
  tiling.ForEachTile(a, [&](Scalar, Piece rows, Piece columns) {
    a.Load(measure.tiles[1], {op.operands[0], width}, TileAt(rows, columns, width));
    a.Produce(measure, {.rows = rows.size, .columns = width});
    a.Store(measure.tiles[0], {result, 2}, TileAt(rows, {0, 2}, 2));
  });
  return result;
}

// A whole row must fit in the scratchpad.
void LowerRowwise(Lowering& op, const VectorRoutine& routine) {
  const int64_t width = op.node.type.dim(-1);
  const GridTiling tiling(
      op.spec, {.rows = op.node.type.elements() / width, .columns = width, .column_step = width});
  const bool two_passes = op.spec.compiler.two_pass_norms && op.node.op != Op::kSoftmax &&
                          op.operands[0].space != Space::kShared &&
                          tiling.rows() * width < op.node.type.elements();
  const Region moments = two_passes ? LowerMoments(op, tiling) : Region();
  Assembler& a = op.AddKernel();
  Command norm{.routine = two_passes ? &kNormalize : &routine,
               .tiles = {a.Ring(tiling.Ring("y")), a.RingFor(op.operands[0], tiling.Ring("x"))}};
  if (op.node.op != Op::kSoftmax) norm.shift = op.node.Float("epsilon");
  norm.tiles[4] = a.RingFor(moments, {.name = "moments", .rows = tiling.rows(), .columns = 2});
  for (size_t i = 1; i < op.operands.size(); ++i) {
    norm.tiles[i + 1] =
        a.RingFor(op.operands[i], {.name = i == 1 ? "gain" : "bias", .columns = width, .slots = 1});
    a.Load(norm.tiles[i + 1], {op.operands[i]}, {.rows = 1, .columns = width});
  }
  tiling.ForEachTile(a, [&](Scalar, Piece rows, Piece columns) {
    const Arguments<Scalar> at = TileAt(rows, columns, width);
    a.Load(norm.tiles[1], {op.operands[0], width}, at);
    a.Load(norm.tiles[4], {moments, 2}, TileAt(rows, {0, 2}, 2));
    a.Produce(norm, {.rows = rows.size, .columns = width});
    a.Store(norm.tiles[0], {op.result, width}, at);
  });
}

// The operands of batch_norm. group_norm has the first three.
enum Operand : uint8_t { kX, kGain, kBias, kMean, kVariance };

// The last step of both: y = (x - mean) * factor + bias, where factor = gain / sqrt(variance).
class ChannelNorm {
 public:
  ChannelNorm(Lowering& op, const GridTiling& tiling)
      : a(op.AddKernel()),
        x(a.RingFor(op.operands[kX], tiling.Ring("x"))),
        y(a.Ring(tiling.Ring("y"))),
        op_(op),
        channels_(op.node.type.dim(-1)),
        width_(tiling.columns()),
        gain_(VectorFor(kGain, "gain")),
        bias_(VectorFor(kBias, "bias")),
        root_(Vector("root")) {}

  TileOperand Vector(std::string_view name) { return a.Ring({.name = name, .columns = width_}); }
  TileOperand VectorFor(Operand operand, std::string_view name) {
    return a.RingFor(op_.operands[operand], {.name = name, .columns = width_});
  }

  void LoadVector(TileOperand tile, Operand operand, Piece columns) {
    a.Load(tile, {op_.operands[operand]}, TileAt({0, 1}, columns, 0));
  }
  void LoadPixels(Piece rows, Piece columns) {
    a.Load(x, {op_.operands[kX], channels_}, TileAt(rows, columns, channels_));
  }

  // Turns the variance, epsilon included, into the factor.
  void Prepare(TileOperand factor, Piece columns) {
    const Arguments<Scalar> size{.rows = 1, .columns = columns.size};
    LoadVector(gain_, kGain, columns);
    LoadVector(bias_, kBias, columns);
    a.Produce({.routine = &kRoot, .tiles = {root_, factor}}, size);
    a.Issue({.routine = &routines::kDiv, .tiles = {factor, gain_, root_}}, size);
  }

  void Apply(TileOperand mean, TileOperand factor, Piece rows, Piece columns) {
    a.Produce({.routine = &kCenter, .tiles = {y, x, mean, factor, bias_}},
              {.rows = rows.size, .columns = columns.size});
    a.Store(y, {op_.result, channels_}, TileAt(rows, columns, channels_));
  }

  Assembler& a;
  const TileOperand x;
  const TileOperand y;

 private:
  const Lowering& op_;
  const int64_t channels_;
  const int64_t width_;
  const TileOperand gain_;
  const TileOperand bias_;
  const TileOperand root_;
};

}  // namespace

template <>
void Lower<Op::kMean>(Lowering& op) {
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
    a.Produce({.routine = &routines::kZero, .tiles = {sums}}, size);
    a.For(0, CeilDiv(length, summed_tile), 1, [&](Scalar step) {
      const Piece part = PieceOf(step, summed_tile, length);
      const Arguments<Scalar> at = along ? TileAt(piece, part, length)
                                         : TileAt(part, piece, inner, layer * (length * inner));
      a.Load(x, {op.operands[0], grid.columns}, at);
      a.Issue({.routine = along ? &kSumColumns : &kSumRows, .tiles = {sums, x}},
              {.rows = at.rows, .columns = at.columns});
    });
    a.Issue({.routine = &routines::kAffine, .tiles = {sums, sums}, .scale = 1.f / length}, size);
    a.Store(sums, {op.result, 1}, result);
  });
}

template <>
void Lower<Op::kSoftmax>(Lowering& op) {
  LowerRowwise(op, kSoftmax);
}

template <>
void Lower<Op::kRmsNorm>(Lowering& op) {
  LowerRowwise(op, kRmsNorm);
}

template <>
void Lower<Op::kLayerNorm>(Lowering& op) {
  LowerRowwise(op, kLayerNorm);
}

template <>
void Lower<Op::kGroupNorm>(Lowering& op) {
  const int64_t batch = op.node.type.dim(0);
  const int64_t channels = op.node.type.dim(-1);
  const int64_t pixels = op.node.type.elements() / (batch * channels);
  const int64_t groups = op.node.Int("groups");
  const int64_t group = channels / groups;
  // A core takes whole groups, since cores share no sums.
  const int64_t share = group * CeilDiv(groups, CeilDiv(op.spec.cores, batch));
  const GridTiling tiling(op.spec, {batch * CeilDiv(channels, share), pixels, share, group});
  const int64_t across = CeilDiv(channels, tiling.columns());
  const int64_t down = CeilDiv(pixels, tiling.rows());

  ChannelNorm norm(op, tiling);
  Assembler& a = norm.a;
  const TileOperand part = norm.Vector("part");
  const TileOperand mean = norm.Vector("mean");
  const TileOperand factor = norm.Vector("factor");
  a.ForEachItem(batch * across, op.spec.cores, [&](Scalar item) {
    const Piece columns = PieceOf(item % across, tiling.columns(), channels);
    const Arguments<Scalar> row{.rows = 1, .columns = columns.size};
    const Scalar first = item / across * pixels;
    // An image of one tile is read once.
    if (down == 1) norm.LoadPixels({first, pixels}, columns);
    const auto sweep = [&](auto body) {
      a.For(0, down, 1, [&](Scalar step) {
        Piece rows = PieceOf(step, tiling.rows(), pixels);
        rows.start = rows.start + first;
        if (down > 1) norm.LoadPixels(rows, columns);
        body(rows);
      });
    };
    // Each tile is summed apart, or a large image's last pixels would be lost in rounding.
    const auto average = [&](TileOperand result, float shift, auto terms) {
      a.Produce({.routine = &routines::kZero, .tiles = {result}}, row);
      sweep([&](Piece rows) {
        const Arguments<Scalar> size{.rows = rows.size, .columns = columns.size};
        const TileOperand summed = terms(size);
        a.Produce({.routine = &routines::kZero, .tiles = {part}}, row);
        a.Issue({.routine = &kSumRows, .tiles = {part, summed}}, size);
        a.Issue({.routine = &routines::kAdd, .tiles = {result, result, part}}, row);
      });
      a.Issue({.routine = &kSumGroups,
               .tiles = {result, result},
               .scale = 1.f / (pixels * group),
               .shift = shift,
               .group = group},
              row);
    };
    average(mean, 0, [&](const Arguments<Scalar>&) { return norm.x; });
    average(factor, op.node.Float("epsilon"), [&](const Arguments<Scalar>& size) {
      a.Produce({.routine = &kCenter, .tiles = {norm.y, norm.x, mean}}, size);
      a.Issue({.routine = &routines::kMul, .tiles = {norm.y, norm.y, norm.y}}, size);
      return norm.y;
    });
    norm.Prepare(factor, columns);
    sweep([&](Piece rows) { norm.Apply(mean, factor, rows, columns); });
  });
}

template <>
void Lower<Op::kBatchNorm>(Lowering& op) {
  const int64_t channels = op.node.type.dim(-1);
  const GridTiling tiling(op.spec,
                          {.rows = op.node.type.elements() / channels, .columns = channels});
  ChannelNorm norm(op, tiling);
  const TileOperand mean = norm.VectorFor(kMean, "mean");
  const TileOperand variance = norm.VectorFor(kVariance, "variance");
  const TileOperand factor = norm.Vector("factor");
  tiling.ForEachTile(norm.a, [&](Scalar, Piece rows, Piece columns) {
    norm.LoadPixels(rows, columns);
    norm.LoadVector(mean, kMean, columns);
    norm.LoadVector(variance, kVariance, columns);
    norm.a.Produce({.routine = &routines::kAffine,
                    .tiles = {factor, variance},
                    .shift = static_cast<float>(op.node.Float("epsilon"))},
                   {.rows = 1, .columns = columns.size});
    norm.Prepare(factor, columns);
    norm.Apply(mean, factor, rows, columns);
  });
}

}  // namespace npukit::sim
