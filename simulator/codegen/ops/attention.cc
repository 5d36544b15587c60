// Attention by online softmax over tiles of keys, and the write to its pools.
#include "simulator/codegen/ops/attention.h"

#include <algorithm>
#include <vector>

#include "simulator/codegen/attention_tiling.h"
#include "simulator/codegen/lowering.h"
#include "simulator/codegen/ops/elementwise.h"
#include "simulator/codegen/ops/online_softmax.h"

namespace npukit::sim {
namespace {

enum Operand : uint8_t { kQueries, kKeys, kValues, kSpans, kBias, kTable, kSinks };

// Keys are read in runs of this many, and the spans mask the excess. Successive decode steps then
// issue the same commands, and share one timeline.
constexpr int64_t kKeyStep = 32;

// It is one kernel, with another before it if the scores are spilled, or another after it that
// merges the results of the cores if the keys are split.
class AttentionLowering {
 public:
  explicit AttentionLowering(Lowering& op)
      : op_(op),
        paged_(op.node.op == Op::kPagedAttention),
        width_(op.type(kQueries).dim(3)),
        value_width_(op.type(kValues).dim(3)),
        bias_keys_(op.operands[kBias].present() ? op.type(kBias).dim(3) : kMaxElements) {
    // Dense attention has no table and no sinks.
    op.operands.resize(kSinks + 1);
    p_.batch = op.node.type.dim(0);
    p_.tokens = op.node.type.dim(1);
    p_.kv_heads = op.type(kKeys).dim(paged_ ? 1 : 2);
    p_.group = op.node.type.dim(2) / p_.kv_heads;
    p_.keys = paged_ ? op.type(kTable).dim(1) * op.type(kKeys).dim(2) : op.type(kKeys).dim(1);
    p_.partition = paged_ ? op.node.Int("partition") : 0;
    if (IsPlainSelfAttention(op.graph, op.node)) {
      library_.key_block = op.spec.compiler.score_block;
      PlaceScores();
    } else {
      library_ = op.spec.attention;
    }
    p_.query_block = library_.query_block;
    p_.key_block = library_.key_block;
    p_.may_split_keys = !spilled_.present();
    p_.row_bytes = 8 * (width_ + value_width_) + 48;
    p_.key_bytes = 2 * (width_ * SizeOf(op.operands[kKeys].dtype) +
                        value_width_ * SizeOf(op.operands[kValues].dtype));
    p_.score_bytes = 4 + (op.operands[kBias].present() ? 8 : 0) + (spilled_.present() ? 8 : 0);
    t_ = ChooseAttentionTiling(op.spec, p_);
    if (t_.splits > 1)
      parts_ = op.placement->Scratch(Tiles() * t_.splits * TileRows() * PartWidth());
  }

  void Emit() {
    if (spilled_.present()) EmitScoresKernel();
    EmitMainKernel();
    if (parts_.present()) EmitMergeKernel();
  }

 private:
  struct Lane {
    Scalar head;
    Scalar offset;  // Of its keys in a step, if the keys are split.
    TileOperand q, k, v, bias, spilled, scores, sums, statistics, sinks;
  };

  int64_t Tiles() const { return p_.batch * CeilDiv(p_.tokens, t_.tokens) * p_.kv_heads; }
  int64_t TileRows() const { return t_.tokens * p_.group; }
  int64_t PartWidth() const { return value_width_ + kStatistics; }

  // A tile of spilled scores is stored with its padding, which must stay inside its row.
  int64_t ScorePitch() const { return RoundUp(p_.keys, library_.key_block) + library_.key_block; }

  // Scores that stay on the chip cost no more than those of the fused kernel. No compiler would
  // give much of DRAM to them either.
  void PlaceScores() {
    const double rows = static_cast<double>(p_.batch) * p_.kv_heads * p_.tokens;
    const double bytes = rows * RoundUp(p_.keys, library_.key_block) * sizeof(float);
    if (op_.spec.compiler.spills_scores && bytes <= op_.spec.dram.bytes / 4.0 &&
        !op_.placement->HasSharedRoom(bytes)) {
      spilled_ = op_.placement->Scratch(p_.batch * p_.kv_heads * p_.tokens * ScorePitch());
    }
  }

  // Starts a kernel of `lanes` lanes, whose rings `declare` adds.
  void StartKernel(int64_t lanes, absl::FunctionRef<void(Lane&)> declare) {
    a_ = &op_.AddKernel();
    a_->kernel().span_limits = {.end = paged_ ? bias_keys_ : p_.keys, .length = p_.keys};
    spans_ = RingFor(kSpans, "spans", t_.tokens, 2);
    lanes_.assign(lanes, {});
    for (Lane& lane : lanes_) declare(lane);
  }

  TileOperand RingFor(Operand operand, std::string_view name, int64_t rows, int64_t columns) {
    return a_->RingFor(op_.operands[operand], {.name = name, .rows = rows, .columns = columns});
  }

  TileOperand RowsRing(std::string_view name, int64_t columns, int64_t slots = 2) {
    return a_->Ring({.name = name, .rows = TileRows(), .columns = columns, .slots = slots});
  }

  void DeclareQueriesAndKeys(Lane& lane) {
    lane.q = RingFor(kQueries, "q", TileRows(), width_);
    lane.k = RingFor(kKeys, "k", t_.keys, width_);
  }

  void DeclareSums(Lane& lane) {
    lane.sums = RowsRing("sums", value_width_);
    lane.statistics = RowsRing("statistics", kStatistics);
    lane.sinks = RingFor(kSinks, "sinks", p_.group, 1);
  }

  // Goes to the `index`th run of `heads` tiles of queries, which differ only in their KV head.
  void SelectTiles(Scalar index, int64_t heads) {
    const int64_t token_tiles = CeilDiv(p_.tokens, t_.tokens);
    const int64_t bundles = p_.kv_heads / heads;
    batch_ = index / (token_tiles * bundles);
    piece_ = PieceOf(index / bundles % token_tiles, t_.tokens, p_.tokens);
    rows_ = piece_.size * p_.group;
    const Scalar first_head = index % bundles * heads;
    for (int64_t i = 0; i < std::ssize(lanes_); ++i) lanes_[i].head = first_head + i % heads;
    spans_load_ = a_->Load(spans_, {op_.operands[kSpans], 2},
                           TileAt(piece_, {0, 2}, 2, batch_ * (2 * p_.tokens)));
    first_key_ = NextKey(0);
    end_key_ = spans_load_ < 0 ? p_.keys : a_->ScanSpans(ScalarOp::kEndKey, spans_load_);
  }

  // The first key from `from` on that some query of the tile sees.
  Scalar NextKey(Scalar from) {
    return spans_load_ < 0 ? from : a_->ScanSpans(ScalarOp::kNextKey, spans_load_, from);
  }

  Piece KeysFrom(Scalar key) {
    const Scalar reach = (end_key_ - key + (kKeyStep - 1)) / kKeyStep * kKeyStep;
    return {key, Min(Min(t_.keys, reach), a_->kernel().span_limits.end - key)};
  }

  void ForEachKeyTile(absl::FunctionRef<void(Piece)> body) {
    a_->While(first_key_, end_key_, [&](Scalar key) {
      body(KeysFrom(key));
      return NextKey(key + t_.keys);
    });
  }

  // For the queries and the result, which have one layout.
  Access QueryAccess(const Region& region, int64_t width) const {
    const int64_t token = p_.kv_heads * p_.group * width;
    if (p_.group == 1) return {region, token};
    return {.region = region, .row_stride = width, .block_rows = p_.group, .block_stride = token};
  }

  Arguments<Scalar> QueryTile(const Lane& lane, int64_t width) const {
    const Scalar head = (batch_ * p_.tokens + piece_.start) * p_.kv_heads + lane.head;
    return {.rows = rows_, .columns = width, .offset = head * (p_.group * width)};
  }

  void LoadKeys(TileOperand tile, Operand operand, Scalar head, Piece keys) {
    const Region& region = op_.operands[operand];
    const int64_t width = op_.type(operand).dim(3);
    Access access{region, p_.kv_heads * width};
    Arguments<Scalar> at{.rows = keys.size, .columns = width, .first_row = keys.start};
    if (paged_) {
      const int64_t block = op_.type(kKeys).dim(2);
      access = {.region = region,
                .row_stride = width,
                .block_rows = block,
                .block_stride = p_.kv_heads * block * width,
                .table = op_.operands[kTable],
                .run = block,
                .wrap = op_.type(kTable).dim(1),
                .row_limit = op_.type(kKeys).dim(0) * block};
      at.offset = head * (block * width);
      at.table_offset = batch_ * access.wrap;
    } else {
      at.offset = (batch_ * (p_.keys * p_.kv_heads) + head) * width;
    }
    a_->Load(tile, access, at);
  }

  void LoadBias(const Lane& lane, Piece keys) {
    if (!lane.bias.present()) return;
    const int64_t plane = p_.tokens * bias_keys_;
    const Scalar head = (batch_ % op_.type(kBias).dim(0) * p_.kv_heads + lane.head) * p_.group;
    Access access{op_.operands[kBias], bias_keys_};
    if (p_.group > 1) {
      access = {.region = access.region,
                .row_stride = plane,
                .block_rows = p_.group,
                .block_stride = bias_keys_};
    }
    a_->Load(lane.bias, access, TileAt({piece_.start, rows_}, keys, bias_keys_, head * plane));
  }

  void LoadQueries(const Lane& lane) {
    if (lane.q.present())
      a_->Load(lane.q, QueryAccess(op_.operands[kQueries], width_), QueryTile(lane, width_));
  }

  int64_t SpilledWidth() const { return RoundUp(t_.keys, t_.key_block); }

  Arguments<Scalar> SpilledTile(const Lane& lane, Piece keys) const {
    const Scalar row = (batch_ * p_.kv_heads + lane.head) * p_.tokens + piece_.start;
    const Scalar padded = (keys.size + (t_.key_block - 1)) / t_.key_block * t_.key_block;
    return TileAt({row, rows_}, {keys.start, padded}, ScorePitch());
  }

  // The padding of a step's rows, and of its keys as columns or as depth.
  Padding StepPadding(int32_t Padding::* keys) const {
    Padding padding{.rows = static_cast<int32_t>(library_.query_block > 0 ? TileRows() : 1)};
    padding.*keys = t_.key_block;
    return padding;
  }

  // A product with the keys or with the values.
  Command Product(Operand other) const {
    const DType own = op_.operands[kQueries].dtype;
    const DType type = op_.operands[other].dtype;
    return {
        .opcode = Opcode::kMatmul,
        .transposed = other == kKeys,
        .precision = type == own || IsFloat8(type) ? own : DType::kF32,
        .narrow = {.second = IsFloat8(type) ? NarrowTypes::Type::kFp8 : NarrowTypes::Type::kNone},
        .whole_depth = other == kKeys ? width_ : p_.keys,
        .group = other == kKeys ? 1 : p_.group,
        .padding = StepPadding(other == kKeys ? &Padding::columns : &Padding::depth)};
  }

  void EmitScores(const Lane& lane, Piece keys) {
    LoadKeys(lane.k, kKeys, lane.head, keys);
    Command product = Product(kKeys);
    product.tiles = {lane.scores, lane.q, lane.k};
    a_->Produce(product, {.rows = rows_, .columns = keys.size, .depth = width_});
  }

  void EmitWeights(const Lane& lane, Piece keys) {
    if (spilled_.present()) {
      a_->Load(lane.spilled, {spilled_, ScorePitch()}, SpilledTile(lane, keys));
      a_->Produce({.routine = &routines::kAffine, .tiles = {lane.scores, lane.spilled}},
                  {.rows = rows_, .columns = keys.size});
    } else {
      EmitScores(lane, keys);
    }
    LoadBias(lane, keys);
    Command step{.routine = &routines::kSoftmaxStep,
                 .tiles = {lane.scores, lane.statistics, lane.sums, lane.bias, {}, spans_},
                 .scale = static_cast<float>(op_.node.Float("scale")),
                 .softcap = static_cast<float>(op_.node.Float("softcap")),
                 .group = p_.group,
                 .padding = StepPadding(&Padding::columns)};
    step.padding.cycles = library_.step_cycles;
    a_->Issue(step,
              {.rows = rows_, .columns = keys.size, .depth = value_width_, .origin = keys.start});
  }

  void EmitWeightedValues(const Lane& lane, Piece keys) {
    LoadKeys(lane.v, kValues, lane.head, keys);
    Command product = Product(kValues);
    product.tiles = {lane.sums, lane.scores, lane.v.present() ? lane.v : lane.k, {}, {}, spans_};
    a_->Issue(product, {.rows = rows_,
                        .columns = value_width_,
                        .depth = keys.size,
                        .origin = keys.start,
                        .accumulate = 1});
  }

  void ClearSums(const Lane& lane) {
    a_->Produce({.routine = &routines::kZero, .tiles = {lane.sums}},
                {.rows = rows_, .columns = value_width_});
    a_->Produce({.routine = &routines::kZero, .tiles = {lane.statistics}},
                {.rows = rows_, .columns = kStatistics});
  }

  void Merge(const Lane& into, const Lane& from) {
    a_->Issue({.routine = &routines::kSoftmaxMerge,
               .tiles = {into.sums, into.statistics, from.sums, from.statistics}},
              {.rows = rows_, .columns = value_width_});
  }

  void StoreResult(const Lane& lane) {
    a_->Load(lane.sinks, {op_.operands[kSinks], 1},
             {.rows = p_.group, .columns = 1, .offset = lane.head * p_.group});
    a_->Issue({.routine = &routines::kSoftmaxEnd,
               .tiles = {lane.sums, lane.statistics, lane.sinks},
               .group = p_.group},
              {.rows = rows_, .columns = value_width_});
    a_->Store(lane.sums, QueryAccess(op_.result, value_width_), QueryTile(lane, value_width_));
  }

  // Some columns of one core's part of a result, which holds its sums and then their statistics.
  Arguments<Scalar> PartTile(Scalar part, Piece columns) const {
    return TileAt({part * TileRows(), rows_}, columns, PartWidth());
  }

  void EmitScoresKernel() {
    StartKernel(1, [&](Lane& lane) {
      DeclareQueriesAndKeys(lane);
      lane.scores = RowsRing("scores", SpilledWidth(), 2 * t_.lanes);
    });
    const Lane& lane = lanes_[0];
    a_->kernel().rings[lane.q.ring].slots = a_->kernel().rings[lane.k.ring].slots = 2 * t_.lanes;
    a_->ForEachItem(Tiles(), op_.spec.cores, [&](Scalar item) {
      SelectTiles(item, 1);
      LoadQueries(lane);
      ForEachKeyTile([&](Piece keys) {
        EmitScores(lane, keys);
        a_->Store(lane.scores, {spilled_, ScorePitch()}, SpilledTile(lane, keys));
      });
    });
  }

  void EmitMainKernel() {
    // As in latent attention, one load may serve both products.
    const bool values_are_keys = op_.node.operands[kKeys] == op_.node.operands[kValues];
    StartKernel(t_.lanes, [&](Lane& lane) {
      if (spilled_.present()) lane.spilled = RowsRing("spilled", SpilledWidth());
      if (!spilled_.present()) DeclareQueriesAndKeys(lane);
      if (spilled_.present() || !values_are_keys)
        lane.v = RingFor(kValues, "v", t_.keys, value_width_);
      lane.bias = RingFor(kBias, "bias", TileRows(), t_.keys);
      lane.scores = RowsRing("scores", t_.keys, 1);
      DeclareSums(lane);
    });
    if (library_.setup_cycles > 0) {
      a_->Produce({.opcode = Opcode::kLoad,
                   .tiles = {RingFor(kQueries, "setup", 1, 1)},
                   .memory = {op_.operands[kQueries]},
                   .padding = {.cycles = static_cast<float>(library_.setup_cycles)}},
                  {.rows = 1, .columns = 1});
    }
    if (parts_.present()) {
      a_->ForEachItem(Tiles() * t_.splits, op_.spec.cores, [&](Scalar item) { EmitPart(item); });
    } else {
      a_->ForEachItem(Tiles() / t_.lanes, op_.spec.cores, [&](Scalar item) { EmitHeads(item); });
    }
  }

  void EmitHeads(Scalar item) {
    SelectTiles(item, t_.lanes);
    for (const Lane& lane : lanes_) {
      LoadQueries(lane);
      ClearSums(lane);
    }
    ForEachKeyTile([&](Piece keys) {
      for (const Lane& lane : lanes_) EmitWeights(lane, keys);
      for (const Lane& lane : lanes_) EmitWeightedValues(lane, keys);
    });
    for (const Lane& lane : lanes_) StoreResult(lane);
  }

  // In each step, every lane of every core of the split takes one tile of keys. A lane or a core
  // whose first tile lies past the spans does nothing, so a short context costs little.
  void EmitPart(Scalar part) {
    SelectTiles(part / t_.splits, 1);
    for (int64_t i = 0; i < t_.lanes; ++i)
      lanes_[i].offset = (part % t_.splits + i * t_.splits) * t_.keys;
    const auto if_used = [&](const Lane& lane, absl::FunctionRef<void()> body) {
      a_->IfLess(first_key_ + lane.offset, end_key_, body);
    };
    for (const Lane& lane : lanes_) {
      if_used(lane, [&] {
        LoadQueries(lane);
        ClearSums(lane);
      });
    }
    const int64_t stride = t_.lanes * t_.splits * t_.keys;
    a_->While(first_key_, end_key_, [&](Scalar step) {
      for (const auto emit :
           {&AttentionLowering::EmitWeights, &AttentionLowering::EmitWeightedValues}) {
        for (const Lane& lane : lanes_) {
          const Scalar key = step + lane.offset;
          a_->IfLess(NextKey(key), Min(key + t_.keys, end_key_),
                     [&] { (this->*emit)(lane, KeysFrom(key)); });
        }
      }
      // The step that holds the next key, or the end.
      const Scalar next = Min(NextKey(step + stride), end_key_ + stride);
      return next - (next - first_key_) % stride;
    });
    const Lane& first = lanes_[0];
    for (int64_t i = 1; i < t_.lanes; ++i) if_used(lanes_[i], [&] { Merge(first, lanes_[i]); });
    if_used(first, [&] {
      const Access access{parts_, PartWidth()};
      a_->Store(first.sums, access, PartTile(part, {0, value_width_}));
      a_->Store(first.statistics, access, PartTile(part, {value_width_, kStatistics}));
    });
  }

  void EmitMergeKernel() {
    StartKernel(1, [&](Lane& lane) { DeclareSums(lane); });
    const Lane& lane = lanes_[0];
    const Lane other{.sums = RowsRing("part", value_width_, 4),
                     .statistics = RowsRing("part_statistics", kStatistics, 4)};
    a_->ForEachItem(Tiles(), op_.spec.cores, [&](Scalar item) {
      SelectTiles(item, 1);
      ClearSums(lane);
      const Scalar used = Min(t_.splits, (end_key_ - first_key_ + (t_.keys - 1)) / t_.keys);
      a_->For(0, used, 1, [&](Scalar split) {
        const Access access{parts_, PartWidth()};
        const Scalar part = item * t_.splits + split;
        a_->Load(other.sums, access, PartTile(part, {0, value_width_}));
        a_->Load(other.statistics, access, PartTile(part, {value_width_, kStatistics}));
        Merge(lane, other);
      });
      StoreResult(lane);
    });
  }

  Lowering& op_;
  const bool paged_;
  const int64_t width_;        // Of a query or a key.
  const int64_t value_width_;  // Of a value or a result.
  const int64_t bias_keys_;
  Spec::AttentionKernel library_;
  AttentionProblem p_;
  AttentionTiling t_;
  Region spilled_;  // The scores, if they go through DRAM.
  Region parts_;    // What each core has summed, if the keys are split.

  // The kernel that is being written.
  Assembler* a_ = nullptr;
  TileOperand spans_;
  std::vector<Lane> lanes_;

  // The tile of queries that its loop has reached.
  Scalar batch_;
  Piece piece_;
  Scalar rows_;
  int spans_load_ = -1;
  Scalar first_key_;
  Scalar end_key_;
};

}  // namespace

bool IsPlainSelfAttention(const Graph& graph, const Node& node) {
  if (node.op != Op::kAttention) return false;
  const TensorType& keys = graph.type(node.operands[kKeys]);
  return keys.dim(1) == node.type.dim(1) && keys.dim(2) == node.type.dim(2);
}

template <>
void Lower<Op::kAttention>(Lowering& op) {
  AttentionLowering(op).Emit();
}

template <>
void Lower<Op::kPagedAttention>(Lowering& op) {
  AttentionLowering(op).Emit();
}

template <>
void Lower<Op::kKvWrite>(Lowering& op) {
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

}  // namespace npukit::sim
