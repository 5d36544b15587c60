#include "sdk/compiler/sharding_plan.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

namespace npukit {
namespace {

// For each operand, its split; nothing where the operand is needed whole.
using OperandSplits = std::vector<std::optional<Split>>;

bool IsLinear(const Node& node) {
  return (node.op == Op::kLinear || node.op == Op::kQuantizedLinear) &&
         node.operands[2] == kNoValue && node.operands[3] == kNoValue &&
         node.String("activation") == "none";
}

bool IsProduct(const Node& node) {
  return IsLinear(node) || node.op == Op::kExpertLinear ||
         (node.op == Op::kMatmul && node.Int("transpose_b") != 0);
}

std::optional<OperandSplits> SplitAttention(const Graph& graph, const Node& node, Split split) {
  const bool paged = node.op == Op::kPagedAttention;
  // A pool that another graph writes keeps the layout that the other graph gives it.
  if (split.axis != 2 || (paged && graph.nodes[node.operands[1]].op != Op::kKvWrite)) return {};
  const int64_t head_axis = paged ? 1 : 2;
  const int64_t kv_heads = graph.type(node.operands[1]).dim(head_axis);
  std::optional kv = Split{head_axis, std::min(kv_heads, split.parts)};
  if (split.group > 0) {
    if (split.parts != kv_heads * split.group) return {};
    kv->group = 1;
  } else if (kv_heads % split.parts != 0 && split.parts % kv_heads != 0) {
    return {};
  }
  // Every chip keeps the whole of a latent.
  if (paged && kv_heads == 1 && node.operands[1] == node.operands[2]) kv.reset();
  return OperandSplits{split, kv, kv, {}, split.Along(1), {}, split.Along(0)};
}

// The axis of a reshape's operand that starts where `split.axis` of its result does.
std::optional<OperandSplits> SplitReshape(const Shape& from, const Shape& to, Split split) {
  const int64_t outer = NumElements(std::span(to).first(split.axis));
  for (int64_t axis = std::ssize(from); axis-- > 0;) {
    if (NumElements(std::span(from).first(axis)) == outer) {
      return OperandSplits{split.Along(axis)};
    }
  }
  return {};
}

// What a node needs of its operands to give one part of its result. Nothing if it cannot.
std::optional<OperandSplits> Propagate(const Graph& graph, const Node& node, Split split) {
  const int64_t from_end = node.type.rank() - split.axis;
  if ((IsLinear(node) || node.op == Op::kExpertLinear) && from_end == 1) {
    const Split rows = split.Along(node.op == Op::kExpertLinear ? 1 : 0);
    if (!KeepsBlocksWhole(node, split.parts)) return {};
    return OperandSplits{{}, rows, {}, {}, rows, rows};
  }
  if (IsProduct(node) && from_end == 1) return OperandSplits{{}, split.Along(split.axis - 1)};
  switch (node.op) {
    case Op::kState:
      return OperandSplits{};
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kDiv:
    case Op::kAffine:
    case Op::kActivation:
    case Op::kGated:
    case Op::kSelect:
    case Op::kUnary:
    case Op::kCast: {
      OperandSplits splits;
      for (const ValueId operand : node.operands) {
        const int64_t axis = graph.type(operand).rank() - from_end;
        const bool broadcast = axis < 0 || graph.type(operand).dim(axis) == 1;
        splits.push_back(broadcast ? std::nullopt : std::optional(split.Along(axis)));
      }
      return splits;
    }
    case Op::kFakeQuantize:
      // Each chip finds the scale of its own part of a row.
      return OperandSplits{split};
    case Op::kMatmul:
      if (from_end <= 2) return {};
      return OperandSplits{split, split};
    case Op::kSlice:
    case Op::kConcat:
      if (node.Int("axis") == split.axis) return {};
      return OperandSplits(node.operands.size(), split);
    case Op::kReshape:
      return SplitReshape(graph.type(node.operands[0]).shape, node.type.shape, split);
    case Op::kTranspose:
      return OperandSplits{split.Along(node.Ints("perm")[split.axis])};
    case Op::kGather: {
      const int64_t axis = graph.type(node.operands[0]).rank() - from_end;
      if (axis < 1) return {};
      return OperandSplits{split.Along(axis)};
    }
    case Op::kRmsNorm:
    case Op::kLayerNorm:
    case Op::kRope:
      if (split.axis != 2 || from_end != 2) return {};
      return OperandSplits{split};
    case Op::kMean:
      return OperandSplits{split.Along(split.axis + (split.axis >= node.Int("axis")))};
    case Op::kResult:
      if (graph.nodes[node.operands[0]].op != Op::kGatedDeltaRule || split.axis != 2) return {};
      return OperandSplits{split.Along(1)};
    case Op::kGatedDeltaRule: {
      const Split heads = split.Along(2);
      return OperandSplits{split, heads, heads, heads, heads, heads};
    }
    case Op::kKvWrite:
      return OperandSplits{split, split.Along(2)};
    case Op::kAttention:
    case Op::kPagedAttention:
      return SplitAttention(graph, node, split);
    default:
      return {};
  }
}

class Planner {
 public:
  Planner(const Graph& graph, int chips, int expert_groups)
      : graph_(graph), chips_(chips), expert_groups_(expert_groups) {}

  ShardingPlan Run() {
    do {
      plan_ = {};
      by_head_.reset();
      for (ValueId id = 0; id < std::ssize(graph_.nodes); ++id) TryReduction(id);
      for (ValueId id = 0; id < std::ssize(graph_.nodes); ++id) TryWrite(id);
    } while (ForbidLeaks());
    return plan_;
  }

 private:
  void TryReduction(ValueId id) {
    const Node& node = graph_.nodes[id];
    if (node.op == Op::kAttention || node.op == Op::kPagedAttention) {
      const int64_t heads = node.type.dim(2);
      const int64_t kv_heads = graph_.type(node.operands[1]).dim(node.op == Op::kAttention ? 2 : 1);
      by_head_ = {.parts = heads, .group = heads / kv_heads};
    }
    if (!IsProduct(node) || graph_.nodes[node.operands[0]].op == Op::kGather) return;
    if (node.op == Op::kExpertLinear) {
      Reduce(id, {.parts = chips_ / expert_groups_});
    } else if (!Reduce(id, {.parts = chips_}) && by_head_.has_value()) {
      Reduce(id, *by_head_);
    }
  }

  bool Reduce(ValueId id, Split split) {
    const Node& node = graph_.nodes[id];
    const auto assign = [&](ValueId value) {
      return Assign(value, split.Along(graph_.type(value).rank() - 1));
    };
    added_.clear();
    bool done = assign(node.operands[0]) && GroupsSplit(node, split.parts);
    split.spares_are_zero = split.group > 0;
    done = done && assign(node.operands[1]);
    if (done) plan_.reductions.insert(id);
    for (size_t i = 0; !done && i < added_.size(); ++i) plan_.splits.erase(added_[i]);
    return done;
  }

  // A write that only a later step reads is not on the way back from any product.
  void TryWrite(ValueId id) {
    const Node& node = graph_.nodes[id];
    if (node.op != Op::kKvWrite || !plan_.splits.contains(node.operands[0])) return;
    added_.clear();
    if (Assign(id, plan_.splits.at(node.operands[0]))) return;
    for (const ValueId value : added_) plan_.splits.erase(value);
  }

  // Quantization groups are refined until each lies on one chip, and must stay whole bytes.
  bool GroupsSplit(const Node& node, int64_t parts) const {
    if (graph_.type(node.operands[1]).dtype != DType::kU8) return true;
    const int64_t groups = std::lcm(graph_.type(node.operands[4]).dim(-1), parts);
    return graph_.type(node.operands[1]).dim(-1) % groups == 0;
  }

  bool Assign(ValueId id, Split split) {
    const Node& node = graph_.nodes[id];
    if (node.type.dim(split.axis) % split.parts != 0) return false;
    if (node.op == Op::kWeight) return true;
    if (const auto known = plan_.splits.find(id); known != plan_.splits.end()) {
      return known->second == split;
    }
    if (forbidden_.contains(id) || plan_.reductions.contains(id)) return false;
    const std::optional<OperandSplits> needs = Propagate(graph_, node, split);
    if (!needs.has_value()) return false;
    for (size_t i = 0; i < std::min(needs->size(), node.operands.size()); ++i) {
      if (node.operands[i] == kNoValue || !(*needs)[i].has_value()) continue;
      if (!Assign(node.operands[i], *(*needs)[i])) return false;
    }
    plan_.splits[id] = split;
    added_.push_back(id);
    return true;
  }

  // Forbids splitting each value that someone needs whole, and says whether there was one.
  bool ForbidLeaks() {
    const size_t before = forbidden_.size();
    for (ValueId id = 0; id < std::ssize(graph_.nodes); ++id) {
      const std::vector<ValueId>& operands = graph_.nodes[id].operands;
      for (size_t i = 0; i < operands.size(); ++i) {
        if (plan_.splits.contains(operands[i]) && !plan_.OperandSplit(graph_, id, i)) {
          forbidden_.insert(operands[i]);
        }
      }
    }
    for (const Output& output : graph_.outputs) {
      if (plan_.splits.contains(output.value)) forbidden_.insert(output.value);
    }
    return forbidden_.size() != before;
  }

  const Graph& graph_;
  int64_t chips_;
  int64_t expert_groups_;

  // The heads of the last attention so far.
  std::optional<Split> by_head_;
  ShardingPlan plan_;
  std::vector<ValueId> added_;
  std::set<ValueId> forbidden_;
};

}  // namespace

std::vector<Split::Holding> Split::HoldingsOf(int chip, int chips) const {
  if (group == 0) return {{chip * parts / chips, false}};
  const int64_t kv_heads = parts / group;
  const int64_t kv_heads_of_a_chip = (kv_heads + chips - 1) / chips;
  const int64_t chips_of_a_kv_head = std::max<int64_t>(chips / kv_heads, 1);
  const int64_t members = (group + chips_of_a_kv_head - 1) / chips_of_a_kv_head;
  std::vector<Holding> holdings;
  for (int64_t i = 0; i < kv_heads_of_a_chip * members; ++i) {
    const int64_t kv_head = chip / chips_of_a_kv_head * kv_heads_of_a_chip + i / members;
    const int64_t member = chip % chips_of_a_kv_head * members + i % members;
    holdings.push_back({std::min(kv_head, kv_heads - 1) * group + std::min(member, group - 1),
                        kv_head >= kv_heads || member >= group});
  }
  return holdings;
}

bool KeepsBlocksWhole(const Node& linear, int64_t parts) {
  const int64_t rows = linear.op != Op::kLinear ? linear.Int("block_rows") : 1;
  return rows == 1 || linear.type.dim(-1) % (parts * rows) == 0;
}

std::optional<Split> ShardingPlan::OperandSplit(const Graph& graph, ValueId id,
                                                size_t index) const {
  const Node& node = graph.nodes[id];
  if (node.operands[index] == kNoValue) return std::nullopt;
  if (reductions.contains(id)) {
    // Every chip follows the same routes.
    if (graph.type(node.operands[index]).dtype == DType::kI32) return std::nullopt;
    Split inner = splits.at(node.operands[0]).Along(graph.type(node.operands[index]).rank() - 1);
    inner.spares_are_zero = index > 0 && inner.group > 0;
    return inner;
  }
  const auto split = splits.find(id);
  if (split == splits.end()) return std::nullopt;
  const OperandSplits needs = *Propagate(graph, node, split->second);
  return index < needs.size() ? needs[index] : std::nullopt;
}

ShardingPlan PlanSharding(const Graph& graph, int chips, int expert_groups) {
  return Planner(graph, chips, expert_groups).Run();
}

}  // namespace npukit
