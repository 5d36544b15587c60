// Matrix products, with their bias, activation and residual. A convolution is one too.
#include "simulator/codegen/ops/products.h"

#include <algorithm>

#include "simulator/codegen/fuse_gates.h"
#include "simulator/codegen/gemm_tiling.h"
#include "simulator/codegen/lowering.h"
#include "simulator/codegen/ops/elementwise.h"
#include "simulator/isa/patches.h"

namespace npukit::sim {
namespace {

NarrowTypes::Type NarrowTypeOf(std::string_view element) {
  using enum NarrowTypes::Type;
  return element == "e2m1" ? kFp4 : element.starts_with("e") ? kFp8 : kInt8;
}

GemmProblem::Operand Describe(const Region& region) {
  return {.element_bytes = static_cast<double>(SizeOf(region.dtype)),
          .channel = region.space == Space::kShared ? kSharedChannel : kDramChannel,
          .constant = region.constant};
}

class GemmLowering {
 public:
  explicit GemmLowering(Lowering& op)
      : op_(op), a_(&op.AddKernel()), element_(CodesOf(op)), p_(DescribeProduct(op)) {
    // Operands that the op does not have are absent.
    op.operands.resize(kOperands);
    const bool batched = op.node.op == Op::kMatmul;
    transposed_ = !batched || op.node.Int("transpose_b") != 0;
    activation_ = batched ? Activation::kNone : op.activation();
    if (element_ != nullptr) {
      block_rows_ = op.node.Int("block_rows");
      groups_ = op.type(kScales).dim(1);
    }
    p_.n = op.node.type.dim(-1);
    p_.m = batched ? op.node.type.dim(-2) : op.node.type.elements() / p_.n;
    p_.batch = op.node.type.elements() / (p_.m * p_.n);
    if (op.node.op == Op::kConv) UnfoldImage();
    gated_ = op.node.attributes.contains(kGateAttribute);
    p_.element_bytes = BytesOf(kResidual) + (gated_ ? sizeof(float) : 0);
    p_.column_bytes = BytesOf(kBias) + groups_ * (BytesOf(kScales) + BytesOf(kZeroPoints));
    p_.may_split_depth = !patches_.present();
    depth_ = p_.k;
    t_ = ChooseGemmTiling(op.spec, p_);
    if (t_.depth_parts > 1) {
      p_ = p_.SplitDepth(op.spec, t_.depth_parts);
      parts_ = op.placement->Scratch(p_.batch * p_.m * p_.n);
    }
  }

  void Emit() {
    DeclareOperandRings();
    if (!parts_.present()) DeclareResultRings(t_.m, t_.n, t_.c_slots);
    a_->kernel().cores = t_.cores;
    const int64_t down = CeilDiv(p_.m, t_.m);
    const int64_t across = CeilDiv(p_.n, t_.n);
    const int64_t outer = t_.rows_outer ? down : across;
    const int64_t inner = t_.rows_outer ? across : down;
    if (t_.grid_width != 0) {
      EmitGrid(outer, inner);
    } else {
      EmitRuns(outer, inner);
    }
    if (parts_.present()) EmitSumOfParts();
  }

 private:
  enum Operand : uint8_t { kX, kWeight, kBias, kResidual, kScales, kZeroPoints, kOperands };

  void EmitRuns(int64_t outer, int64_t inner) {
    const int64_t items = p_.batch * outer * inner;
    const Scalar end = (a_->core() + 1) * items / t_.cores;
    a_->While(a_->core() * items / t_.cores, end, [&](Scalar first) {
      const Scalar turn = first / inner;
      (parts_.present() ? part_ : batch_) = p_.batch == 1 ? 0 : turn / outer;
      StartTurn(turn % outer);
      const Scalar stop = Min(end, (turn + 1) * inner);
      a_->For(first, stop, 1, [&](Scalar item) { EmitTile(item % inner); });
      return stop;
    });
  }

  void EmitGrid(int64_t outer, int64_t inner) {
    const int64_t width = t_.grid_width;
    a_->For(a_->core() / width, outer, t_.cores / width, [&](Scalar turn) {
      StartTurn(turn);
      a_->For(a_->core() % width, inner, width, [&](Scalar index) { EmitTile(index); });
    });
    for (Command& command : a_->kernel().commands) {
      const int ring = command.tiles[0].ring;
      command.multicast = command.opcode == Opcode::kLoad &&
                          (ring == tiles_[kX].ring || ring == tiles_[kWeight].ring);
    }
  }

  void StartTurn(Scalar turn) {
    Select(t_.rows_outer, turn);
    if (t_.k == p_.k) LoadOperand(t_.rows_outer, DepthAt(0));
  }

  Piece DepthAt(Scalar step) const {
    const Piece piece = PieceOf(step, t_.k, p_.k);
    return {part_ * p_.k + piece.start, piece.size};
  }

  // A convolution is one product for each group, of the image's patches by the filters. The groups
  // lie side by side in the result.
  void UnfoldImage() {
    const TensorType& filters = op_.type(kWeight);
    p_.batch = op_.node.Int("groups");
    p_.n /= p_.batch;
    p_.k = filters.elements() / filters.dim(0);
    const Patches patches = op_.Windows(filters.dim(3));
    const auto is_pointwise = [](const WindowAxis& axis) {
      return axis.taps == 1 && axis.stride == 1 && axis.before + axis.after == 0;
    };
    if (p_.batch == 1 && is_pointwise(patches.down.window) && is_pointwise(patches.across.window))
      return;
    patches_ = patches;
    const bool narrow = patches.channels % op_.spec.matrix.rows != 0;
    if (op_.spec.compiler.convolves_by_tap && p_.batch == 1 && narrow) {
      p_.tap = patches.channels;
      // The vector unit converts as it pads, so an f32 image goes at the rate of the filters.
      p_.precision = filters.dtype;
    }
    p_.a_reuse = p_.m * p_.k / DistinctElements(patches, p_.m, p_.k);
  }

  int64_t BytesOf(Operand operand) const {
    return op_.operands[operand].present() ? SizeOf(op_.operands[operand].dtype) : 0;
  }

  int64_t CodesPerByte() const { return element_ != nullptr ? 8 / element_->bits : 1; }

  void Declare(Operand operand, std::string_view name, int64_t rows, int64_t columns,
               int64_t slots) {
    tiles_[operand] = a_->RingFor(op_.operands[operand],
                                  {.name = name, .rows = rows, .columns = columns, .slots = slots});
  }

  void DeclareOperandRings() {
    Declare(kX, "x", t_.m, t_.k, t_.a_slots);
    Declare(kWeight, "w", transposed_ ? t_.n : t_.k, transposed_ ? t_.k / CodesPerByte() : t_.n,
            t_.b_slots);
    // A tile need not start where a block of rows does.
    Declare(kScales, "scales", CeilDiv(t_.n - 1, block_rows_) + 1, groups_, t_.c_slots);
    Declare(kZeroPoints, "zeros", t_.n, groups_, t_.c_slots);
    sums_ = a_->Ring({.name = "sums", .rows = t_.m, .columns = t_.n, .slots = t_.c_slots});
  }

  void DeclareResultRings(int64_t rows, int64_t columns, int64_t slots) {
    Declare(kBias, "bias", 1, columns, slots);
    Declare(kResidual, gated_ ? "gate" : "residual", rows, columns, slots);
    result_ = gated_ ? a_->Ring({.name = "gated", .rows = rows, .columns = columns, .slots = slots})
                     : sums_;
  }

  void Select(bool rows, Scalar index) {
    if (rows) rows_ = PieceOf(index, t_.m, p_.m);
    if (!rows) columns_ = PieceOf(index, t_.n, p_.n);
  }

  void Load(Operand operand, Piece rows, Piece columns, int64_t pitch, Scalar base = 0) {
    if (!tiles_[operand].present()) return;
    a_->Load(tiles_[operand], {op_.operands[operand], pitch}, TileAt(rows, columns, pitch, base));
  }

  // The operand that goes with the rows of the result, or the one that goes with its columns.
  void LoadOperand(bool rows, Piece depth) {
    if (rows && patches_.present()) {
      a_->Load(tiles_[kX],
               {.region = op_.operands[kX], .row_stride = op_.type(kX).dim(3), .patches = patches_},
               {.rows = rows_.size,
                .columns = depth.size,
                .offset = batch_ * patches_.channels,
                .first_row = rows_.start,
                .origin = depth.start});
      return;
    }
    if (rows) return Load(kX, rows_, depth, depth_, batch_ * (p_.m * p_.k));
    const Scalar base = batch_ * (p_.n * p_.k);
    if (!transposed_) return Load(kWeight, depth, columns_, p_.n, base);
    const int64_t packed = CodesPerByte();
    Load(kWeight, columns_, {depth.start / packed, depth.size / packed}, depth_ / packed, base);
  }

  void EmitTile(Scalar index) {
    Select(!t_.rows_outer, index);
    Load(kScales, ScaleRows(columns_, block_rows_), {0, groups_}, groups_);
    Load(kZeroPoints, columns_, {0, groups_}, groups_);
    a_->Rotate(sums_);
    a_->For(0, CeilDiv(p_.k, t_.k), 1, [&](Scalar step) {
      const Piece depth = DepthAt(step);
      if (t_.k < p_.k) LoadOperand(t_.rows_outer, depth);
      LoadOperand(!t_.rows_outer, depth);
      a_->Issue(
          {.opcode = Opcode::kMatmul,
           .tiles = {sums_, tiles_[kX], tiles_[kWeight], tiles_[kScales], tiles_[kZeroPoints]},
           .transposed = transposed_,
           .precision = p_.precision,
           .narrow = p_.narrow,
           .element = element_,
           .whole_depth = depth_,
           .block_rows = block_rows_,
           .group = depth_ / groups_,
           .padding = {.tap = static_cast<int32_t>(p_.tap)}},
          {.rows = rows_.size,
           .columns = columns_.size,
           .depth = depth.size,
           .first_row = columns_.start % block_rows_,
           .origin = depth.start,
           .accumulate = step});
    });
    if (!parts_.present()) return FinishTile();
    a_->Store(sums_, {parts_, p_.n}, TileAt(rows_, columns_, p_.n, part_ * (p_.m * p_.n)));
  }

  // Adds the parts in their order, so that the result does not depend on which core ends first.
  void EmitSumOfParts() {
    a_ = &op_.AddKernel();
    const GridTiling tiling(op_.spec, {.rows = p_.m, .columns = p_.n});
    const TileRing ring = tiling.Ring("sums");
    sums_ = a_->Ring(ring);
    DeclareResultRings(ring.rows, ring.columns, ring.slots);
    const TileOperand part =
        a_->Ring({.name = "part", .rows = ring.rows, .columns = ring.columns, .slots = 4});
    tiling.ForEachTile(*a_, [&](Scalar, Piece rows, Piece columns) {
      rows_ = rows;
      columns_ = columns;
      const Arguments<Scalar> size{.rows = rows.size, .columns = columns.size};
      a_->Produce({.routine = &routines::kZero, .tiles = {sums_}}, size);
      a_->For(0, t_.depth_parts, 1, [&](Scalar index) {
        a_->Load(part, {parts_, p_.n}, TileAt(rows, columns, p_.n, index * (p_.m * p_.n)));
        a_->Issue({.routine = &routines::kAdd, .tiles = {sums_, sums_, part}}, size);
      });
      FinishTile();
    });
  }

  void FinishTile() {
    const int64_t pitch = op_.node.type.dim(-1);
    const Scalar base = batch_ * (patches_.present() ? p_.n : p_.m * p_.n);
    Load(kBias, {0, 1}, columns_, 0, base);
    Load(kResidual, rows_, columns_, pitch, base);
    EmitEpilogue();
    a_->Store(result_, {op_.result, pitch}, TileAt(rows_, columns_, pitch, base));
  }

  void EmitEpilogue() {
    const Arguments<Scalar> size{.rows = rows_.size, .columns = columns_.size};
    const TileOperand residual = gated_ ? TileOperand{} : tiles_[kResidual];
    if (tiles_[kBias].present() || residual.present() || activation_ != Activation::kNone) {
      a_->Issue({.routine = &routines::kActivate,
                 .tiles = {sums_, sums_, tiles_[kBias], {}, residual},
                 .activation = activation_},
                size);
    }
    if (!gated_) return;
    a_->Produce({.routine = &routines::kActivate,
                 .tiles = {result_, tiles_[kResidual], {}, sums_},
                 .activation = *ActivationNamed(op_.node.String(kGateAttribute))},
                size);
  }

  Lowering& op_;
  Assembler* a_;  // The kernel that is being written.
  bool transposed_;
  bool gated_;
  Activation activation_;
  const ElementFormat* element_;  // Null unless the weight is quantized.
  int64_t block_rows_ = 1;
  int64_t groups_ = 1;
  Patches patches_;
  int64_t depth_ = 1;  // Of the whole product. `p_` has that of one part.
  Region parts_;       // The sums of each part, if the depth is split.
  GemmProblem p_;
  GemmTiling t_;
  std::array<TileOperand, kOperands> tiles_;
  TileOperand sums_;
  TileOperand result_;

  // The tile of the result that the loops have reached.
  Scalar batch_;
  Scalar part_;
  Piece rows_;
  Piece columns_;
};

}  // namespace

const ElementFormat* CodesOf(const Lowering& op) {
  if (op.operands[1].dtype != DType::kU8) return nullptr;
  return FindElementFormat(op.node.String("element"), op.node.Int("bits"));
}

GemmProblem DescribeProduct(const Lowering& op) {
  const DType x = op.operands[0].dtype;
  GemmProblem problem{.k = op.type(0).dim(-1),
                      .precision = x == op.operands[1].dtype ? x : DType::kF32,
                      .a = Describe(op.operands[0]),
                      .b = Describe(op.operands[1]),
                      .c = Describe(op.result)};
  const ElementFormat* element = CodesOf(op);
  if (element == nullptr) return problem;
  // Whole bytes of codes at the least, and at this size whole bursts too.
  problem.depth_step = 64;
  problem.precision = x;
  problem.b.element_bytes = element->bits / 8.0;
  problem.narrow.second = NarrowTypeOf(element->name);
  // Activations that were just quantized are multiplied as their codes.
  const Node* source = &op.graph.nodes[op.node.operands[0]];
  while (source->op == Op::kReshape) source = &op.graph.nodes[source->operands[0]];
  if (source->op == Op::kFakeQuantize)
    problem.narrow.first = NarrowTypeOf(source->String("element"));
  return problem;
}

Piece ScaleRows(Piece columns, int64_t block_rows) {
  if (block_rows == 1) return columns;
  const Scalar first = columns.start / block_rows;
  return {first, (columns.start + columns.size - 1) / block_rows + 1 - first};
}

template <>
void Lower<Op::kLinear>(Lowering& op) {
  GemmLowering(op).Emit();
}

template <>
void Lower<Op::kQuantizedLinear>(Lowering& op) {
  GemmLowering(op).Emit();
}

template <>
void Lower<Op::kMatmul>(Lowering& op) {
  GemmLowering(op).Emit();
}

template <>
void Lower<Op::kConv>(Lowering& op) {
  GemmLowering(op).Emit();
}

}  // namespace npukit::sim
