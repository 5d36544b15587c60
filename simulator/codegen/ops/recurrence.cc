// The gated delta rule. Within a chunk of tokens, what each adds to the state is the solution of a
// triangular system, and everything else is matrix products with the state at the chunk's start.
#include <algorithm>
#include <vector>

#include "simulator/codegen/lowering.h"
#include "simulator/codegen/ops/elementwise.h"
#include "simulator/execution/operation.h"

namespace npukit::sim {
namespace {

// Row 0 of a tile that has `count` elements. Each `kUse` has room of its own.
template <int kUse>
const float* ListOf(const VectorRow& row, int tile, int64_t count) {
  thread_local std::vector<float> room;
  room.resize(count);
  return row.Read(tile, 0, room.data(), count);
}

void AddMultiple(float factor, const VectorRow& row, const float* source, float* target) {
  ScaleShift(source, factor, kNoShift, row.spare, row.count);
  Combine(Arithmetic::kAdd, target, row.spare, target, row.count);
}

// t0 = t1 times the one decay in t2.
void RunDecay(const VectorRow& row) {
  ScaleShift(row.Input(), *ListOf<0>(row, 2, 1), kNoShift, row.out, row.count);
}
constexpr VectorRoutine kDecay("decay", Fixed<InstructionMix{.arithmetic = 1}>, RunDecay);

// One token. The state t0 takes in the key t3 and the value t4 with the strength t5, and t1 is what
// it then gives for the query t2.
void RunDeltaStep(const VectorRow& row) {
  if (row.index > 0) return;
  const int64_t depth = row.operation.arguments.rows;
  const MatrixView& state = row.operation.tiles[0];
  const float* q = ListOf<0>(row, 2, depth);
  const float* k = ListOf<1>(row, 3, depth);
  const float* v = ListOf<2>(row, 4, row.count);
  thread_local std::vector<float> change;
  change.assign(v, v + row.count);
  for (int64_t d = 0; d < depth; ++d) AddMultiple(-k[d], row, state.Floats(d), change.data());
  ScaleShift(change.data(), *ListOf<2>(row, 5, 1), kNoShift, change.data(), row.count);
  float* const y = row.operation.tiles[1].Floats(0);
  std::fill_n(y, row.count, 0.F);
  for (int64_t d = 0; d < depth; ++d) {
    AddMultiple(k[d], row, change.data(), state.Floats(d));
    AddMultiple(q[d], row, state.Floats(d), y);
  }
}
constexpr VectorRoutine kDeltaStep("delta_step", Fixed<InstructionMix{.arithmetic = 3}>,
                                   RunDeltaStep, {.written = 2, .sums_rows = true});

// Forward substitution. t0 comes as what the state at the chunk's start holds for each key, and
// becomes what each token adds. t1 has the products of the keys, t2 the values, t3 the decays and
// t4 the strengths.
void RunDeltaSolve(const VectorRow& row) {
  const int64_t t = row.index;
  const float* decays = ListOf<0>(row, 3, t + 1);
  const float* overlaps = row.operation.tiles[1].Floats(t);
  float kept = 1;
  for (int64_t j = 0; j <= t; ++j) kept *= decays[j];
  ScaleShift(row.out, -kept, kNoShift, row.out, row.count);
  kept = 1;
  for (int64_t j = t; j-- > 0;) {
    kept *= decays[j + 1];
    AddMultiple(-kept * overlaps[j], row, row.operation.tiles[0].Floats(j), row.out);
  }
  row.Apply(Arithmetic::kAdd, row.out, 2, t);
  ScaleShift(row.out, ListOf<1>(row, 4, t + 1)[t], kNoShift, row.out, row.count);
}

// A row takes in half of the chunk's `group` rows on average.
InstructionMix DeltaSolveCost(const Command& command) {
  return {.arithmetic = static_cast<int>(command.group / 2 + 3)};
}
constexpr VectorRoutine kDeltaSolve("delta_solve", DeltaSolveCost, RunDeltaSolve,
                                    {.sums_rows = true});

// t0, what the old state gives each query, and t1, the `depth` products of that query with the
// keys, both fade by the decays t2 since. Later keys weigh nothing.
void RunDeltaFade(const VectorRow& row) {
  const float* decays = ListOf<0>(row, 2, row.index + 1);
  float* const scores = row.operation.tiles[1].Floats(row.index);
  std::fill(scores + row.index + 1, scores + row.operation.arguments.depth, 0.F);
  float kept = 1;
  for (int64_t j = row.index; j >= 0; kept *= decays[j--]) scores[j] *= kept;
  ScaleShift(row.out, kept, kNoShift, row.out, row.count);
}
constexpr VectorRoutine kDeltaFade("delta_fade", Fixed<InstructionMix{.arithmetic = 1}>,
                                   RunDeltaFade, {.written = 2});

// The state t0 fades by all `depth` decays t3, and t1 becomes the transpose of the keys t2, each
// faded by the decays after it.
void RunDeltaCarry(const VectorRow& row) {
  const int64_t tokens = row.operation.arguments.depth;
  const float* decays = ListOf<0>(row, 3, tokens);
  float* const keys = row.operation.tiles[1].Floats(row.index);
  float kept = 1;
  for (int64_t j = tokens - 1; j >= 0; kept *= decays[j--])
    keys[j] = row.operation.tiles[2].Floats(j)[row.index] * kept;
  ScaleShift(row.out, kept, kNoShift, row.out, row.count);
}
constexpr VectorRoutine kDeltaCarry("delta_carry", Fixed<InstructionMix{.arithmetic = 1}>,
                                    RunDeltaCarry, {.written = 2});

// The columns of a head's state do not meet, so an item is some columns of one head of one row.
class DeltaRuleLowering {
 public:
  explicit DeltaRuleLowering(Lowering& op)
      : op_(op),
        a_(op.AddKernel()),
        tokens_(op.type(kValues).dim(1)),
        heads_(op.type(kPool).dim(1)),
        depth_(op.type(kPool).dim(2)),
        width_(op.type(kPool).dim(3)),
        tile_(std::clamp<int64_t>(op.spec.scratchpad.bytes / 48 / depth_, 1, width_)),
        chunk_(std::min<int64_t>(tokens_, 64)) {
    while (chunk_ > 1 &&
           chunk_ * (24 * depth_ + 20 * tile_ + 8 * chunk_) > op.spec.scratchpad.bytes / 4)
      chunk_ /= 2;
  }

  void Emit() {
    const auto ring = [&](Operand operand, std::string_view name, int64_t rows, int64_t columns) {
      return a_.RingFor(op_.operands[operand], {.name = name, .rows = rows, .columns = columns});
    };
    const TileOperand length_tile = ring(kLengths, "length", 1, 1);
    const TileOperand stored = ring(kPool, "stored", depth_, tile_);
    state_ = ring(kPool, "state", depth_, tile_);
    q_ = ring(kQueries, "q", chunk_, depth_);
    k_ = ring(kKeys, "k", chunk_, depth_);
    v_ = ring(kValues, "v", chunk_, tile_);
    decays_ = ring(kDecays, "decay", 1, chunk_);
    betas_ = ring(kBetas, "beta", 1, chunk_);
    y_ = a_.Ring({.name = "y", .rows = chunk_, .columns = tile_});
    const int64_t across = CeilDiv(width_, tile_);
    a_.ForEachItem(op_.type(kValues).dim(0) * heads_ * across, op_.spec.cores, [&](Scalar item) {
      row_ = item / (heads_ * across);
      head_ = item / across % heads_;
      columns_ = PieceOf(item % across, tile_, width_);
      const int lengths =
          a_.Load(length_tile, {op_.operands[kLengths]}, {.rows = 1, .columns = 1, .offset = row_});
      const Scalar length = 0 - Min(0 - Min(a_.ReadIndex(lengths, 0), tokens_), 0);
      a_.For(0, Min(length, 1), 1, [&](Scalar) {
        a_.Load(stored, SlotAccess(kSources), SlotTile());
        if (tokens_ == 1) EmitToken(stored);
        if (tokens_ > 1) EmitChunks(stored, length);
        a_.Store(state_, SlotAccess(kTargets), SlotTile());
      });
      a_.For(length, tokens_, chunk_, [&](Scalar first) {
        const Piece tokens{first, Min(chunk_, tokens_ - first)};
        a_.Produce({.routine = &routines::kZero, .tiles = {y_}},
                   {.rows = tokens.size, .columns = columns_.size});
        StoreOutputs(tokens);
      });
    });
  }

 private:
  enum Operand : uint8_t {
    kPool,
    kQueries,
    kKeys,
    kValues,
    kDecays,
    kBetas,
    kSources,
    kTargets,
    kLengths
  };

  Access SlotAccess(Operand slots) const {
    return {.region = op_.result,
            .row_stride = width_,
            .table = op_.operands[slots],
            .run = heads_ * depth_,
            .row_limit = op_.type(kPool).dim(0) * heads_ * depth_};
  }

  Arguments<Scalar> SlotTile() const {
    return {.rows = depth_,
            .columns = columns_.size,
            .offset = columns_.start,
            .first_row = head_ * depth_,
            .table_offset = row_};
  }

  Arguments<Scalar> ValueTile(Piece tokens) const {
    return TileAt(tokens, columns_, heads_ * width_, (row_ * (tokens_ * heads_) + head_) * width_);
  }

  void StoreOutputs(Piece tokens) {
    a_.Store(y_, {op_.further_results[0], heads_ * width_}, ValueTile(tokens));
  }

  void LoadTokens(Piece tokens) {
    const int64_t key_heads = op_.type(kKeys).dim(2);
    const Scalar first = row_ * tokens_ + tokens.start;
    const Arguments<Scalar> keys{
        .rows = tokens.size,
        .columns = depth_,
        .offset = (first * key_heads + head_ / (heads_ / key_heads)) * depth_};
    a_.Load(q_, {op_.operands[kQueries], key_heads * depth_}, keys);
    a_.Load(k_, {op_.operands[kKeys], key_heads * depth_}, keys);
    a_.Load(v_, {op_.operands[kValues], heads_ * width_}, ValueTile(tokens));
    const Arguments<Scalar> gates{
        .rows = 1, .columns = tokens.size, .offset = first * heads_ + head_};
    a_.Load(decays_, {.region = op_.operands[kDecays], .column_stride = heads_}, gates);
    a_.Load(betas_, {.region = op_.operands[kBetas], .column_stride = heads_}, gates);
  }

  // One token would leave the arrays idle, so the vector unit does it all.
  void EmitToken(TileOperand stored) {
    const Arguments<Scalar> whole{.rows = depth_, .columns = columns_.size};
    LoadTokens({0, 1});
    a_.Produce({.routine = &kDecay, .tiles = {state_, stored, decays_}}, whole);
    a_.Rotate(y_);
    a_.Issue({.routine = &kDeltaStep, .tiles = {state_, y_, q_, k_, v_, betas_}}, whole);
    StoreOutputs({0, 1});
  }

  void EmitChunks(TileOperand stored, Scalar length) {
    const auto ring = [&](std::string_view name, int64_t rows, int64_t columns) {
      return a_.Ring({.name = name, .rows = rows, .columns = columns, .slots = 1});
    };
    const TileOperand overlaps = ring("overlaps", chunk_, chunk_);
    const TileOperand scores = ring("scores", chunk_, chunk_);
    const TileOperand changes = ring("changes", chunk_, tile_);
    const TileOperand wide_keys = ring("wide_keys", chunk_, depth_);
    const TileOperand faded_keys = ring("faded_keys", depth_, chunk_);
    a_.Produce({.routine = &routines::kAffine, .tiles = {state_, stored}},
               {.rows = depth_, .columns = columns_.size});
    a_.For(0, length, chunk_, [&](Scalar first) {
      const Piece tokens{first, Min(chunk_, length - first)};
      const Scalar count = tokens.size;
      LoadTokens(tokens);
      const auto by_keys = [&](TileOperand result, TileOperand x, Operand operand) {
        const DType type = op_.operands[kKeys].dtype;
        a_.Produce({.opcode = Opcode::kMatmul,
                    .tiles = {result, x, k_},
                    .transposed = true,
                    .precision = op_.operands[operand].dtype == type ? type : DType::kF32,
                    .whole_depth = depth_},
                   {.rows = count, .columns = count, .depth = depth_});
      };
      const auto by_state = [&](TileOperand result, TileOperand x) {
        a_.Produce({.opcode = Opcode::kMatmul, .tiles = {result, x, state_}, .whole_depth = depth_},
                   {.rows = count, .columns = columns_.size, .depth = depth_});
      };
      const auto add_changes = [&](TileOperand result, TileOperand x, Scalar rows) {
        a_.Issue({.opcode = Opcode::kMatmul, .tiles = {result, x, changes}, .whole_depth = chunk_},
                 {.rows = rows, .columns = columns_.size, .depth = count, .accumulate = 1});
      };
      by_keys(overlaps, k_, kKeys);
      by_state(changes, k_);
      by_keys(scores, q_, kQueries);
      by_state(y_, q_);
      a_.Produce({.routine = &routines::kAffine, .tiles = {wide_keys, k_}},
                 {.rows = count, .columns = depth_});
      a_.Issue({.routine = &kDeltaSolve,
                .tiles = {changes, overlaps, v_, decays_, betas_},
                .group = chunk_},
               {.rows = count, .columns = columns_.size});
      a_.Issue({.routine = &kDeltaFade, .tiles = {y_, scores, decays_}},
               {.rows = count, .columns = columns_.size, .depth = count});
      a_.Rotate(faded_keys);
      a_.Issue({.routine = &kDeltaCarry, .tiles = {state_, faded_keys, wide_keys, decays_}},
               {.rows = depth_, .columns = columns_.size, .depth = count});
      add_changes(y_, scores, count);
      add_changes(state_, faded_keys, depth_);
      StoreOutputs(tokens);
    });
  }

  Lowering& op_;
  Assembler& a_;
  const int64_t tokens_;
  const int64_t heads_;
  const int64_t depth_;  // Of a query or a key.
  const int64_t width_;  // Of a value.
  const int64_t tile_;   // Columns of an item.
  int64_t chunk_;
  TileOperand state_, q_, k_, v_, decays_, betas_, y_;

  // The item that the loop has reached.
  Scalar row_;
  Scalar head_;
  Piece columns_;
};

}  // namespace

template <>
void Lower<Op::kGatedDeltaRule>(Lowering& op) {
  DeltaRuleLowering(op).Emit();
}

}  // namespace npukit::sim
