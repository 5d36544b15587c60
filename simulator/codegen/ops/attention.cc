// Attention by online softmax over tiles of keys, and the write to its pools.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "simulator/codegen/lowering.h"
#include "simulator/codegen/ops/elementwise.h"
#include "simulator/execution/operation.h"

namespace npukit::sim {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// The columns of a tile of softmax statistics. All zeros stands for no key yet.
enum Statistic : uint8_t { kSeen, kMaximum, kTotal, kStatistics };

// One step of online softmax over the keys from `origin`. The scores t0 [with bias t3 and spans t5]
// become weights, and the statistics t1 take them in. If the maximum rises, the sums t2 of `depth`
// columns are scaled down to match.
void RunSoftmaxStep(const VectorRow& row) {
  const auto [begin, end] = row.operation.SpanOf(row.index, row.count);
  std::fill(row.out, row.out + begin, 0.f);
  std::fill(row.out + end, row.out + row.count, 0.f);
  if (begin == end) return;
  float* const scores = row.out + begin;
  const int64_t count = end - begin;
  if (row.command.softcap > 0) {
    ScaleShift(scores, row.command.scale / row.command.softcap, kNoShift, scores, count);
    row.functions.Tanh(scores, scores, count);
  }
  // A positive scale keeps the order of the scores, so it can wait for the exponentials' pass.
  float scale = row.command.softcap > 0 ? row.command.softcap : row.command.scale;
  const bool biased = row.operation.tiles[3].data != nullptr;
  if (biased || scale <= 0) ScaleShift(scores, std::exchange(scale, 1), kNoShift, scores, count);
  if (biased)
    Combine(Arithmetic::kAdd, scores, row.Read(3, row.index, row.spare) + begin, scores, count);

  float* const statistics = row.operation.tiles[1].Floats(row.index);
  const float before = statistics[kSeen] != 0 ? statistics[kMaximum] : -kInfinity;
  const float maximum = std::max(before, Maximum(scores, count) * scale);
  if (statistics[kSeen] != 0 && maximum != before) {
    // This exponential is never approximated, since its error would compound from step to step.
    const float shrink = std::exp(before - maximum);
    float* const sums = row.operation.tiles[2].Floats(row.index);
    ScaleShift(sums, shrink, kNoShift, sums, row.operation.arguments.depth);
    statistics[kTotal] *= shrink;
  }
  // Scores of minus infinity weigh nothing, as long as a later one is finite.
  statistics[kTotal] +=
      row.functions.ExpAndSum(scores, scale, maximum == -kInfinity ? 0 : maximum, scores, count);
  statistics[kMaximum] = maximum;
  statistics[kSeen] = 1;
}
InstructionMix SoftmaxStepCost(const Command& command) {
  const int capped = command.softcap > 0 ? 1 : 0;
  return {.arithmetic = 1 + command.has(3) + command.has(kSpansTile) + capped,
          .transcendental = 1 + capped,
          .reduce = 2};
}
constexpr VectorRoutine kSoftmaxStep("softmax_step", SoftmaxStepCost, RunSoftmaxStep,
                                     {.written = 3});

// t0 /= the total in the statistics t1 [and the weight of the row's sink, of which t2 has `group`].
void RunSoftmaxEnd(const VectorRow& row) {
  const float* statistics = row.operation.tiles[1].Floats(row.index);
  if (statistics[kSeen] == 0) return;
  float total = statistics[kTotal];
  if (row.command.has(2))
    total +=
        std::exp(*row.Read(2, row.index % row.command.group, row.spare, 1) - statistics[kMaximum]);
  ScaleShift(row.out, 1 / total, kNoShift, row.out, row.count);
}
constexpr VectorRoutine kSoftmaxEnd("softmax_end", Fixed<InstructionMix{.arithmetic = 1}>,
                                    RunSoftmaxEnd);

// Keys are read in runs of this many, and the spans mask the excess. Successive decode steps then
// issue the same commands, and share one timeline.
constexpr int64_t kKeyStep = 32;

// A tile of queries holds some tokens and, for each, the query heads of one KV head. A core takes
// several KV heads at once, as lanes, so that its matrix and vector units work on different ones.
class AttentionLowering {
 public:
  explicit AttentionLowering(Lowering& op)
      : op_(op),
        a_(op.AddKernel()),
        paged_(op.node.op == Op::kPagedAttention),
        tokens_(op.node.type.dim(1)),
        width_(op.type(kQueries).dim(3)),
        value_width_(op.type(kValues).dim(3)),
        kv_heads_(op.type(kKeys).dim(paged_ ? 1 : 2)),
        group_(op.node.type.dim(2) / kv_heads_),
        keys_(paged_ ? op.type(kTable).dim(1) * op.type(kKeys).dim(2) : op.type(kKeys).dim(1)),
        bias_keys_(op.operands[kBias].present() ? op.type(kBias).dim(3) : kMaxElements) {
    // Dense attention has no table and no sinks.
    op.operands.resize(kSinks + 1);
    a_.kernel().span_limits = {.end = paged_ ? bias_keys_ : keys_, .length = keys_};
    ChooseTiles();
    DeclareRings();
  }

  void Emit() {
    const int64_t token_tiles = CeilDiv(tokens_, token_tile_);
    const int64_t bundles = kv_heads_ / lane_count_;
    a_.ForEachItem(Items() / lane_count_, op_.spec.cores, [&](Scalar item) {
      batch_ = item / (token_tiles * bundles);
      piece_ = PieceOf(item / bundles % token_tiles, token_tile_, tokens_);
      rows_ = piece_.size * group_;
      const Scalar first_head = item % bundles * lane_count_;
      for (int64_t i = 0; i < lane_count_; ++i) lanes_[i].head = first_head + i;
      EmitItem();
    });
  }

 private:
  enum Operand : uint8_t { kQueries, kKeys, kValues, kSpans, kBias, kTable, kSinks };

  struct Lane {
    Scalar head;
    TileOperand q, k, v, bias, scores, sums, statistics, sinks;
  };

  int64_t Items() const { return op_.node.type.dim(0) * CeilDiv(tokens_, token_tile_) * kv_heads_; }

  // An upper bound, with every ring of two slots.
  int64_t Footprint() const {
    const int64_t rows = token_tile_ * group_;
    const int64_t bias = op_.operands[kBias].present() ? 8 : 0;
    const int64_t kv = width_ * SizeOf(op_.operands[kKeys].dtype) +
                       value_width_ * SizeOf(op_.operands[kValues].dtype);
    return lane_count_ * (rows * (8 * (width_ + value_width_) + (4 + bias) * key_tile_ + 48) +
                          2 * kv * key_tile_ + 16 * kAlignment);
  }

  void ChooseTiles() {
    const Spec& spec = op_.spec;
    const int64_t side = std::max(spec.matrix.rows, spec.matrix.columns);
    const int64_t partition = paged_ ? op_.node.Int("partition") : 0;
    key_tile_ = std::min(keys_, partition > 0 ? partition : std::max<int64_t>(4 * side, 256));
    token_tile_ = std::clamp<int64_t>(std::max<int64_t>(2 * side, 128) / group_, 1, tokens_);
    token_tile_ = CeilDiv(tokens_, CeilDiv(tokens_, token_tile_));
    while (Items() < spec.cores && token_tile_ > 1 &&
           token_tile_ * group_ >= 2 * spec.matrix.rows) {
      token_tile_ = CeilDiv(token_tile_, 2);
    }
    // Tiles of few rows need more lanes to cover the latency of the array.
    lane_count_ = token_tile_ * group_ >= spec.matrix.rows ? 2 : 8;
    const auto balanced = [&] {
      return kv_heads_ % lane_count_ == 0 &&
             CeilDiv(Items() / lane_count_, spec.cores) * lane_count_ <=
                 CeilDiv(Items(), spec.cores);
    };
    while (!balanced()) --lane_count_;
    while (Footprint() > spec.scratchpad.bytes / 2) {
      int64_t& larger =
          token_tile_ == 1 || key_tile_ > token_tile_ * group_ ? key_tile_ : token_tile_;
      if (larger <= side && lane_count_ > 1) {
        lane_count_ = 1;
      } else if (larger == 1) {
        return;
      } else {
        larger = CeilDiv(larger, 2);
      }
    }
  }

  void DeclareRings() {
    const int64_t rows = token_tile_ * group_;
    const std::vector<Region>& in = op_.operands;
    spans_ = a_.RingFor(in[kSpans], {.name = "spans", .rows = token_tile_, .columns = 2});
    for (int64_t i = 0; i < lane_count_; ++i) {
      lanes_.push_back({
          .q = a_.RingFor(in[kQueries], {.name = "q", .rows = rows, .columns = width_}),
          .k = a_.RingFor(in[kKeys], {.name = "k", .rows = key_tile_, .columns = width_}),
          .v = a_.RingFor(values_are_keys_ ? Region() : in[kValues],
                          {.name = "v", .rows = key_tile_, .columns = value_width_}),
          .bias = a_.RingFor(in[kBias], {.name = "bias", .rows = rows, .columns = key_tile_}),
          .scores = a_.Ring({.name = "scores", .rows = rows, .columns = key_tile_, .slots = 1}),
          .sums = a_.Ring({.name = "sums", .rows = rows, .columns = value_width_}),
          .statistics = a_.Ring({.name = "statistics", .rows = rows, .columns = kStatistics}),
          .sinks = a_.RingFor(in[kSinks], {.name = "sinks", .rows = group_}),
      });
    }
  }

  // For the queries and the result, which have one layout.
  Access QueryAccess(const Region& region, int64_t width) const {
    const int64_t token = kv_heads_ * group_ * width;
    if (group_ == 1) return {region, token};
    return {.region = region, .row_stride = width, .block_rows = group_, .block_stride = token};
  }

  Arguments<Scalar> QueryTile(const Lane& lane, int64_t width) const {
    const Scalar head = (batch_ * tokens_ + piece_.start) * kv_heads_ + lane.head;
    return {.rows = rows_, .columns = width, .offset = head * (group_ * width)};
  }

  void LoadKeys(TileOperand tile, Operand operand, Scalar head, Piece keys) {
    const Region& region = op_.operands[operand];
    const int64_t width = op_.type(operand).dim(3);
    Access access{region, kv_heads_ * width};
    Arguments<Scalar> at{.rows = keys.size, .columns = width, .first_row = keys.start};
    if (paged_) {
      const int64_t block = op_.type(kKeys).dim(2);
      access = {.region = region,
                .row_stride = width,
                .block_rows = block,
                .block_stride = kv_heads_ * block * width,
                .table = op_.operands[kTable],
                .run = block,
                .wrap = op_.type(kTable).dim(1),
                .row_limit = op_.type(kKeys).dim(0) * block};
      at.offset = head * (block * width);
      at.table_offset = batch_ * access.wrap;
    } else {
      at.offset = (batch_ * (keys_ * kv_heads_) + head) * width;
    }
    a_.Load(tile, access, at);
  }

  void LoadBias(const Lane& lane, Piece keys) {
    if (!lane.bias.present()) return;
    const int64_t plane = tokens_ * bias_keys_;
    const Scalar head = (batch_ % op_.type(kBias).dim(0) * kv_heads_ + lane.head) * group_;
    Access access{op_.operands[kBias], bias_keys_};
    if (group_ > 1) {
      access = {.region = access.region,
                .row_stride = plane,
                .block_rows = group_,
                .block_stride = bias_keys_};
    }
    a_.Load(lane.bias, access, TileAt({piece_.start, rows_}, keys, bias_keys_, head * plane));
  }

  void EmitItem() {
    const int spans = a_.Load(spans_, {op_.operands[kSpans], 2},
                              TileAt(piece_, {0, 2}, 2, batch_ * (2 * tokens_)));
    const Arguments<Scalar> sums{.rows = rows_, .columns = value_width_};
    for (const Lane& lane : lanes_) {
      a_.Load(lane.q, QueryAccess(op_.operands[kQueries], width_), QueryTile(lane, width_));
      a_.Produce({.routine = &routines::kZero, .tiles = {lane.sums}}, sums);
      a_.Produce({.routine = &routines::kZero, .tiles = {lane.statistics}},
                 {.rows = rows_, .columns = kStatistics});
    }
    const auto next = [&](Scalar from) {
      return spans < 0 ? from : a_.ScanSpans(ScalarOp::kNextKey, spans, from);
    };
    const Scalar end = spans < 0 ? keys_ : a_.ScanSpans(ScalarOp::kEndKey, spans);
    a_.While(next(0), end, [&](Scalar key) {
      const Scalar reach = (end - key + (kKeyStep - 1)) / kKeyStep * kKeyStep;
      EmitStep({key, Min(Min(key_tile_, reach), a_.kernel().span_limits.end - key)});
      return next(key + key_tile_);
    });
    for (const Lane& lane : lanes_) {
      a_.Load(lane.sinks, {op_.operands[kSinks], 1},
              {.rows = group_, .columns = 1, .offset = lane.head * group_});
      a_.Issue({.routine = &kSoftmaxEnd,
                .tiles = {lane.sums, lane.statistics, lane.sinks},
                .group = group_},
               sums);
      a_.Store(lane.sums, QueryAccess(op_.result, value_width_), QueryTile(lane, value_width_));
    }
  }

  void EmitStep(Piece keys) {
    const auto precision = [&](Operand other) {
      const DType type = op_.operands[kQueries].dtype;
      return op_.operands[other].dtype == type || IsFloat8(op_.operands[other].dtype) ? type
                                                                                      : DType::kF32;
    };
    const auto narrow = [&](Operand other) {
      return IsFloat8(op_.operands[other].dtype) ? NarrowTypes{.second = NarrowTypes::Type::kFp8}
                                                 : NarrowTypes();
    };
    for (const Lane& lane : lanes_) {
      LoadKeys(lane.k, kKeys, lane.head, keys);
      LoadBias(lane, keys);
      a_.Produce({.opcode = Opcode::kMatmul,
                  .tiles = {lane.scores, lane.q, lane.k},
                  .transposed = true,
                  .precision = precision(kKeys),
                  .narrow = narrow(kKeys),
                  .whole_depth = width_},
                 {.rows = rows_, .columns = keys.size, .depth = width_});
      a_.Issue({.routine = &kSoftmaxStep,
                .tiles = {lane.scores, lane.statistics, lane.sums, lane.bias, {}, spans_},
                .scale = static_cast<float>(op_.node.Float("scale")),
                .softcap = static_cast<float>(op_.node.Float("softcap")),
                .group = group_},
               {.rows = rows_, .columns = keys.size, .depth = value_width_, .origin = keys.start});
    }
    for (const Lane& lane : lanes_) {
      LoadKeys(lane.v, kValues, lane.head, keys);
      a_.Issue(
          {.opcode = Opcode::kMatmul,
           .tiles = {lane.sums, lane.scores, values_are_keys_ ? lane.k : lane.v, {}, {}, spans_},
           .precision = precision(kValues),
           .narrow = narrow(kValues),
           .whole_depth = keys_,
           .group = group_},
          {.rows = rows_,
           .columns = value_width_,
           .depth = keys.size,
           .origin = keys.start,
           .accumulate = 1});
    }
  }

  Lowering& op_;
  Assembler& a_;
  const bool paged_;
  const int64_t tokens_;
  const int64_t width_;        // Of a query or a key.
  const int64_t value_width_;  // Of a value or a result.
  const int64_t kv_heads_;
  const int64_t group_;  // Query heads to a KV head.
  const int64_t keys_;   // The most that one query sees.
  const int64_t bias_keys_;

  // As in latent attention. One load then serves both products.
  const bool values_are_keys_ = op_.node.operands[kKeys] == op_.node.operands[kValues];

  int64_t token_tile_ = 1;
  int64_t key_tile_ = 1;
  int64_t lane_count_ = 1;
  TileOperand spans_;
  std::vector<Lane> lanes_;

  // The tile of queries that the loop has reached.
  Scalar batch_;
  Piece piece_;
  Scalar rows_;
};

}  // namespace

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
