#include "simulator/codegen/lower_attention.h"

#include <algorithm>
#include <vector>

namespace npukit::sim {
namespace {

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
        width_(op.node.type.dim(3)),
        kv_heads_(op.type(kKeys).dim(paged_ ? 1 : 2)),
        group_(op.node.type.dim(2) / kv_heads_),
        keys_(paged_ ? op.type(kTable).dim(1) * op.type(kKeys).dim(2) : op.type(kKeys).dim(1)),
        bias_keys_(op.operands[kBias].present() ? op.type(kBias).dim(3) : kMaxElements) {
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
  enum Operand : uint8_t { kQueries, kKeys, kValues, kSpans, kBias, kTable };

  struct Lane {
    Scalar head;
    TileOperand q, k, v, bias, scores, sums, statistics;
  };

  int64_t Items() const { return op_.node.type.dim(0) * CeilDiv(tokens_, token_tile_) * kv_heads_; }

  // An upper bound, with every ring of two slots.
  int64_t Footprint() const {
    const int64_t rows = token_tile_ * group_;
    const int64_t bias = op_.operands[kBias].present() ? 8 : 0;
    const int64_t kv = SizeOf(op_.operands[kKeys].dtype) + SizeOf(op_.operands[kValues].dtype);
    return lane_count_ * (rows * (16 * width_ + (4 + bias) * key_tile_ + 48) +
                          2 * kv * key_tile_ * width_ + 16 * kAlignment);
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
          .v = a_.RingFor(in[kValues], {.name = "v", .rows = key_tile_, .columns = width_}),
          .bias = a_.RingFor(in[kBias], {.name = "bias", .rows = rows, .columns = key_tile_}),
          .scores = a_.Ring({.name = "scores", .rows = rows, .columns = key_tile_, .slots = 1}),
          .sums = a_.Ring({.name = "sums", .rows = rows, .columns = width_}),
          .statistics = a_.Ring({.name = "statistics", .rows = rows, .columns = kStatistics}),
      });
    }
  }

  // For the queries and the result, which have one layout.
  Access QueryAccess(const Region& region) const {
    const int64_t token = kv_heads_ * group_ * width_;
    if (group_ == 1) return {region, token};
    return {.region = region, .row_stride = width_, .block_rows = group_, .block_stride = token};
  }

  Arguments<Scalar> QueryTile(const Lane& lane) const {
    const Scalar head = (batch_ * tokens_ + piece_.start) * kv_heads_ + lane.head;
    return {.rows = rows_, .columns = width_, .offset = head * (group_ * width_)};
  }

  void LoadKeys(TileOperand tile, const Region& region, Scalar head, Piece keys) {
    Access access{region, kv_heads_ * width_};
    Arguments<Scalar> at{.rows = keys.size, .columns = width_, .first_row = keys.start};
    if (paged_) {
      const int64_t block = op_.type(kKeys).dim(2);
      access = {.region = region,
                .row_stride = width_,
                .block_rows = block,
                .block_stride = kv_heads_ * block * width_,
                .table = op_.operands[kTable],
                .run = block,
                .wrap = op_.type(kTable).dim(1),
                .row_limit = op_.type(kKeys).dim(0) * block};
      at.offset = head * (block * width_);
      at.table_offset = batch_ * access.wrap;
    } else {
      at.offset = (batch_ * (keys_ * kv_heads_) + head) * width_;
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
    const Arguments<Scalar> sums{.rows = rows_, .columns = width_};
    for (const Lane& lane : lanes_) {
      a_.Load(lane.q, QueryAccess(op_.operands[kQueries]), QueryTile(lane));
      a_.Produce({.opcode = Opcode::kZero, .tiles = {lane.sums}}, sums);
      a_.Produce({.opcode = Opcode::kZero, .tiles = {lane.statistics}},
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
      a_.Issue({.opcode = Opcode::kSoftmaxEnd, .tiles = {lane.sums, lane.statistics}}, sums);
      a_.Store(lane.sums, QueryAccess(op_.result), QueryTile(lane));
    }
  }

  void EmitStep(Piece keys) {
    const auto precision = [&](Operand other) {
      const DType type = op_.operands[kQueries].dtype;
      return op_.operands[other].dtype == type ? type : DType::kF32;
    };
    for (const Lane& lane : lanes_) {
      LoadKeys(lane.k, op_.operands[kKeys], lane.head, keys);
      LoadBias(lane, keys);
      a_.Produce({.opcode = Opcode::kMatmul,
                  .tiles = {lane.scores, lane.q, lane.k},
                  .transposed = true,
                  .precision = precision(kKeys)},
                 {.rows = rows_, .columns = keys.size, .depth = width_});
      a_.Issue({.opcode = Opcode::kSoftmaxStep,
                .tiles = {lane.scores, lane.statistics, lane.sums, lane.bias, {}, spans_},
                .scale = static_cast<float>(op_.node.Float("scale")),
                .softcap = static_cast<float>(op_.node.Float("softcap")),
                .group = group_},
               {.rows = rows_, .columns = keys.size, .depth = width_, .origin = keys.start});
    }
    for (const Lane& lane : lanes_) {
      LoadKeys(lane.v, op_.operands[kValues], lane.head, keys);
      a_.Issue({.opcode = Opcode::kMatmul,
                .tiles = {lane.sums, lane.scores, lane.v, {}, {}, spans_},
                .precision = precision(kValues),
                .group = group_},
               {.rows = rows_,
                .columns = width_,
                .depth = keys.size,
                .origin = keys.start,
                .accumulate = 1});
    }
  }

  Lowering& op_;
  Assembler& a_;
  const bool paged_;
  const int64_t tokens_;
  const int64_t width_;
  const int64_t kv_heads_;
  const int64_t group_;  // Query heads to a KV head.
  const int64_t keys_;   // The most that one query sees.
  const int64_t bias_keys_;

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

void LowerAttention(Lowering& op) { AttentionLowering(op).Emit(); }

}  // namespace npukit::sim
