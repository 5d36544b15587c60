#include "simulator/codegen/ops/experts.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>
#include <vector>

#include "simulator/codegen/ops/elementwise.h"
#include "simulator/codegen/ops/products.h"
#include "simulator/execution/operation.h"

namespace npukit::sim {
namespace {

enum Operand : uint8_t { kX, kWeight, kExperts, kLive, kScales, kZeroPoints, kTable };

// t0 = a row of a GroupTable, from the choices t1 of the tokens from `origin` [of which only those
// with a t2 that is not 0 count]. A token has `group` choices, among `depth` experts.
void RunGroup(const VectorRow& row) {
  const auto& [kernel, command, arguments, tiles] = row.operation;
  const int64_t choices = command.group;
  const int64_t none = arguments.depth;
  thread_local std::vector<std::pair<int64_t, int32_t>> pairs;
  pairs.clear();
  for (int32_t pair = 0; pair < row.count; ++pair) {
    const int64_t expert = ReadIndex(tiles[1].data, pair);
    const bool live = tiles[2].data == nullptr || ReadIndex(tiles[2].data, pair / choices) != 0;
    pairs.emplace_back(live && expert >= 0 && expert < none ? expert : none, pair);
  }
  std::ranges::sort(pairs);
  thread_local std::vector<int32_t> table;
  table.assign(row.WidthOf(0), 0);
  int32_t* const tokens = std::to_address(table.end()) - row.WidthOf(1);
  int32_t* const places = tokens - row.WidthOf(1);
  int32_t* group = nullptr;
  for (int32_t place = 0; place < row.count; ++place) {
    const auto [expert, pair] = pairs[place];
    if (place == 0 || expert != pairs[place - 1].first) {
      group = &table[expert == none ? 0 : 3 * ++table[0]];
      if (expert != none) group[0] = expert;
      group[1] = place;
    }
    ++group[2];
    places[place] = arguments.origin * choices + pair;
    tokens[place] = arguments.origin + pair / choices;
  }
  std::memcpy(tiles[0].data, table.data(), table.size() * sizeof(int32_t));
}

// A counting sort: a histogram, a running sum over the experts, and two scatters.
constexpr VectorRoutine kGroup("group",
                               Fixed<InstructionMix{.arithmetic = 2, .reduce = 1, .shuffle = 2}>,
                               RunGroup, {.extent = 1});

// An item is one tile of columns of one group. A core keeps that tile of the expert's weights while
// the group's tokens stream past it.
class ExpertLowering {
 public:
  explicit ExpertLowering(Lowering& op)
      : op_(op),
        a_(op.AddKernel()),
        table_(op.spec, op.graph, op.node),
        element_(CodesOf(op)),
        p_(DescribeProduct(op)) {
    // Tiles are chosen for even routes, with room for an expert that is twice as popular.
    const double pairs = table_.batch_pairs();
    const double missed =
        std::pow(std::max(0.0, 1 - static_cast<double>(table_.choices) / table_.experts),
                 table_.batch_tokens);
    p_.batch = std::max<int64_t>(1, std::llround(table_.experts * (1 - missed)));
    p_.m = std::min(table_.batch_tokens,
                    RoundUp(std::ceil(2 * pairs / p_.batch), op.spec.matrix.rows));
    if (block_ > 0) p_.m = std::min(block_, table_.batch_pairs());
    p_.n = op.node.type.dim(-1);
    p_.columns_outer = true;
    if (element_ != nullptr) {
      block_rows_ = op.node.Int("block_rows");
      groups_ = op.type(kScales).dim(2);
      p_.column_bytes = groups_ * (SizeOf(op.operands[kScales].dtype) + 1);
    }
    t_ = ChooseGemmTiling(op.spec, p_);
    a_.kernel().cores = std::min(op.spec.cores, table_.most_groups() * CeilDiv(p_.n, t_.n));
    DeclareRings();
  }

  void Emit() {
    const int64_t across = CeilDiv(p_.n, t_.n);
    const int64_t cores = a_.kernel().cores;
    a_.For(0, table_.batches(), 1, [&](Scalar batch) {
      row_ = batch * table_.width();
      const int groups = a_.Load(groups_tile_, {op_.operands[kTable], table_.width()},
                                 {.rows = 1, .columns = table_.first_pair(), .offset = row_});
      a_.For(a_.core(), a_.ReadIndex(groups, 0) * across, cores, [&](Scalar item) {
        group_ = (item / across + 1) * 3;
        columns_ = PieceOf(item % across, t_.n, p_.n);
        EmitGroup({a_.ReadIndex(groups, group_ + 1), a_.ReadIndex(groups, group_ + 2)});
      });
      const Piece idle{a_.ReadIndex(groups, 1), a_.ReadIndex(groups, 2)};
      a_.For(a_.core(), (idle.size + (t_.m - 1)) / t_.m * across, cores, [&](Scalar item) {
        const Scalar done = item / across * t_.m;
        const Piece places{idle.start + done, Min(t_.m, idle.size - done)};
        columns_ = PieceOf(item % across, t_.n, p_.n);
        a_.Produce({.routine = &routines::kZero, .tiles = {sums_}},
                   {.rows = places.size, .columns = columns_.size});
        Store(places);
      });
    });
  }

 private:
  int64_t CodesPerByte() const { return element_ != nullptr ? 8 / element_->bits : 1; }

  void DeclareRings() {
    const auto ring = [&](Operand operand, std::string_view name, int64_t rows, int64_t columns,
                          int64_t slots) {
      return a_.RingFor(op_.operands[operand],
                        {.name = name, .rows = rows, .columns = columns, .slots = slots});
    };
    groups_tile_ = ring(kTable, "groups", 1, table_.first_pair(), 1);
    x_ = ring(kX, "x", t_.m, t_.k, t_.a_slots);
    weights_ = ring(kWeight, "w", t_.n, t_.k / CodesPerByte(), t_.b_slots);
    scales_ = ring(kScales, "scales", CeilDiv(t_.n - 1, block_rows_) + 1, groups_, t_.c_slots);
    zero_points_ = ring(kZeroPoints, "zeros", t_.n, groups_, t_.c_slots);
    sums_ = a_.Ring({.name = "sums", .rows = t_.m, .columns = t_.n, .slots = t_.c_slots});
  }

  // Rows of the group's expert in an operand [E,rows,width]. The address comes from the table, so
  // no such load can start before the router has chosen.
  void LoadOfExpert(TileOperand tile, Operand operand, Piece rows, Piece columns) {
    if (!tile.present()) return;
    const TensorType& type = op_.type(operand);
    a_.Load(tile,
            {.region = op_.operands[operand],
             .row_stride = type.dim(2),
             .table = op_.operands[kTable],
             .run = type.dim(1),
             .row_limit = type.dim(0) * type.dim(1)},
            {.rows = rows.size,
             .columns = columns.size,
             .offset = columns.start,
             .first_row = rows.start,
             .table_offset = row_ + group_});
  }

  void LoadWeights(Piece depth) {
    LoadOfExpert(weights_, kWeight, columns_,
                 {depth.start / CodesPerByte(), depth.size / CodesPerByte()});
  }

  Access ByPlace(const Region& region, int64_t width) const {
    return {.region = region,
            .row_stride = width,
            .table = op_.operands[kTable],
            .row_limit = table_.tokens * table_.choices};
  }

  Arguments<Scalar> AtPlaces(Piece places, Piece columns, int64_t list) const {
    return {.rows = places.size,
            .columns = columns.size,
            .offset = columns.start,
            .first_row = places.start,
            .table_offset = row_ + list};
  }

  void Store(Piece places) {
    a_.Store(sums_, ByPlace(op_.result, p_.n), AtPlaces(places, columns_, table_.first_pair()));
  }

  // With fixed blocks, the part of a group that lies in each is an item of its own.
  void EmitGroup(Piece group) {
    if (block_ == 0) return EmitItem(group);
    const Scalar end = group.start + group.size;
    a_.While(group.start, end, [&](Scalar start) {
      const Scalar stop = Min(end, (start / block_ + 1) * block_);
      EmitItem({start, stop - start});
      return stop;
    });
  }

  void EmitItem(Piece group) {
    LoadOfExpert(scales_, kScales, ScaleRows(columns_, block_rows_), {0, groups_});
    LoadOfExpert(zero_points_, kZeroPoints, columns_, {0, groups_});
    if (t_.k == p_.k) LoadWeights({0, p_.k});
    const int64_t list = op_.type(kX).rank() == 2 ? table_.first_token() : table_.first_pair();
    a_.For(0, group.size, t_.m, [&](Scalar done) {
      const Piece places{group.start + done, Min(t_.m, group.size - done)};
      a_.Rotate(sums_);
      a_.For(0, CeilDiv(p_.k, t_.k), 1, [&](Scalar step) {
        const Piece depth = PieceOf(step, t_.k, p_.k);
        if (t_.k < p_.k) LoadWeights(depth);
        a_.Load(x_, ByPlace(op_.operands[kX], p_.k), AtPlaces(places, depth, list));
        a_.Issue({.opcode = Opcode::kMatmul,
                  .tiles = {sums_, x_, weights_, scales_, zero_points_},
                  .transposed = true,
                  .precision = p_.precision,
                  .narrow = p_.narrow,
                  .element = element_,
                  .whole_depth = p_.k,
                  .block_rows = block_rows_,
                  .group = p_.k / groups_,
                  .padding = {.rows = static_cast<int32_t>(block_ > 0 ? t_.m : 1)}},
                 {.rows = places.size,
                  .columns = columns_.size,
                  .depth = depth.size,
                  .first_row = columns_.start % block_rows_,
                  .origin = depth.start,
                  .accumulate = step});
      });
      Store(places);
    });
  }

  Lowering& op_;
  Assembler& a_;
  const GroupTable table_;
  const ElementFormat* element_;  // Null unless the weights are quantized.
  const int64_t block_ = op_.spec.compiler.expert_block;
  GemmProblem p_;
  GemmTiling t_;
  int64_t block_rows_ = 1;
  int64_t groups_ = 1;  // Of scales along a row.
  TileOperand groups_tile_, x_, weights_, scales_, zero_points_, sums_;

  // What the loops have reached: the starts of the table's row and of the group's entry in it.
  Scalar row_;
  Scalar group_;
  Piece columns_;
};

}  // namespace

GroupTable::GroupTable(const Spec& spec, const Graph& graph, const Node& node)
    : tokens(node.type.dim(0)),
      choices(node.type.dim(1)),
      experts(graph.type(node.operands[kWeight]).dim(0)),
      batch_tokens(std::clamp<int64_t>(spec.scratchpad.bytes / 128 / choices, 1, tokens)) {}

void LowerGrouping(Lowering& op) {
  const GroupTable table(op.spec, op.graph, op.node);
  Assembler& a = op.AddKernel();
  a.kernel().groups_tokens = true;
  const TileOperand row = a.RingFor(op.result, {.name = "table", .columns = table.width()});
  const TileOperand experts =
      a.RingFor(op.operands[kExperts], {.name = "experts", .columns = table.batch_pairs()});
  const TileOperand live =
      a.RingFor(op.operands[kLive], {.name = "live", .columns = table.batch_tokens});
  a.ForEachItem(table.batches(), op.spec.cores, [&](Scalar batch) {
    const Piece tokens = PieceOf(batch, table.batch_tokens, table.tokens);
    const Piece pairs{tokens.start * table.choices, tokens.size * table.choices};
    a.Load(experts, {op.operands[kExperts]}, TileAt({0, 1}, pairs, 0));
    a.Load(live, {op.operands[kLive]}, TileAt({0, 1}, tokens, 0));
    a.Produce({.routine = &kGroup, .tiles = {row, experts, live}, .group = table.choices},
              {.rows = 1, .columns = pairs.size, .depth = table.experts, .origin = tokens.start});
    a.Store(row, {op.result, table.width()}, TileAt({batch, 1}, {0, table.width()}, table.width()));
  });
}

template <>
void Lower<Op::kExpertLinear>(Lowering& op) {
  ExpertLowering(op).Emit();
}

}  // namespace npukit::sim
