#include "sdk/compiler/tensor_parallel.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "sdk/base/status.h"
#include "sdk/compiler/rewrite.h"
#include "sdk/compiler/sharding_plan.h"
#include "sdk/tensor/layout.h"

namespace npukit {
namespace {

// How one weight is dealt out.
struct Cut {
  Split split;

  // Each entry along the axis stands this many times in a row, before the cut.
  int64_t repeats = 1;
};

Tensor Deal(Tensor whole, const Cut& cut, int64_t part_size, int chips) {
  const int64_t axis = cut.split.axis;
  if (cut.repeats > 1) {
    Shape shape = whole.shape();
    shape.insert(shape.begin() + axis + 1, 1);
    const std::vector<Tensor> copies(cut.repeats, whole.Reshaped(shape));
    shape.erase(shape.begin() + axis + 1);
    shape[axis] *= cut.repeats;
    whole = Concat(copies, axis + 1).Reshaped(shape);
  }
  whole = Pad(whole, axis, 0, part_size * cut.split.parts - whole.dim(axis));
  std::vector<Tensor> parts;
  parts.reserve(chips);
  for (int chip = 0; chip < chips; ++chip) {
    parts.push_back(Slice(whole, axis, chip * cut.split.parts / chips * part_size, part_size));
  }
  return Stack(parts);
}

class Sharder {
 public:
  Sharder(const Graph& graph, WeightTable& weights, int chips)
      : graph_(graph), weights_(weights), chips_(chips), plan_(PlanSharding(graph, chips)) {
    for (const Node& node : graph.nodes) {
      if (node.op == Op::kGatedDeltaRule) recurrent_.insert(node.operands[0]);
    }
  }

  ValueId Shard(ValueId id, Node node, GraphBuilder& builder) {
    builder.SetLabel(node.name);
    const auto split = plan_.splits.find(id);
    const bool reduces = plan_.reductions.contains(id);
    if (split == plan_.splits.end() && !reduces) {
      if (node.op == Op::kState && recurrent_.contains(id)) node.attributes["sharded"] = int64_t{1};
      if (TakesPartialSums(id, node, builder)) return Reduce(std::move(node), builder);
      return SplitsByColumns(node, builder) ? GatherColumns(std::move(node), builder)
                                            : builder.Add(std::move(node));
    }
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const std::optional<Split> need = plan_.OperandSplit(graph_, id, i);
      if (!need.has_value() || builder.graph().nodes[node.operands[i]].op != Op::kWeight) continue;
      // Only the groups of a quantized row can fail to divide, and refining them keeps the values.
      const int64_t size = builder.type(node.operands[i]).dim(need->axis);
      node.operands[i] =
          CutWeight(node.operands[i], {*need, std::lcm(size, need->parts) / size}, builder);
    }
    if (reduces) {
      if (node.op == Op::kExpertLinear) deferrable_.insert(id);
      return Reduce(std::move(node), builder);
    }
    node.type.shape[split->second.axis] /= split->second.parts;
    if (node.op == Op::kReshape) node.attributes["shape"] = node.type.shape;
    if (node.op == Op::kState) node.attributes["sharded"] = int64_t{1};
    return builder.Add(std::move(node));
  }

 private:
  static ValueId Reduce(Node node, GraphBuilder& builder) {
    const bool pinned = node.pinned;
    const ValueId sum = builder.Add(Op::kAllReduce, {builder.Add(std::move(node))});
    return pinned ? builder.Pin(sum) : sum;
  }

  // Mixing the experts' results is linear, so it can work on each chip's partial sums, and the
  // chips then exchange one row for a token instead of one for each choice. If `node` is a step of
  // that, this points it at those sums.
  bool TakesPartialSums(ValueId id, Node& node, const GraphBuilder& builder) {
    const std::vector<ValueId>& sources = graph_.nodes[id].operands;
    const bool adds = node.op == Op::kAdd;
    if (!adds && node.op != Op::kMul && node.op != Op::kMean && node.op != Op::kReshape)
      return false;
    const auto sum_of = [&](int i) -> const Node& {
      return builder.graph().nodes[node.operands[i]];
    };
    if (!deferrable_.contains(sources[0]) || uses_[sources[0]] != 1) return false;
    if (adds && (uses_[sources[1]] != 1 || sum_of(1).op != Op::kAllReduce)) return false;
    for (int i = 0; i < (adds ? 2 : 1); ++i) node.operands[i] = sum_of(i).operands[0];
    deferrable_.insert(id);
    return true;
  }

  bool SplitsByColumns(const Node& node, const GraphBuilder& builder) const {
    if (node.op != Op::kLinear && node.op != Op::kQuantizedLinear) return false;
    // A router is so small that gathering its scores would take longer than computing them.
    const auto matrix = weights_.find(builder.graph().nodes[node.operands[1]].name);
    if (matrix != weights_.end() && matrix->second.role == WeightRole::kRouter) return false;
    return std::all_of(node.operands.begin() + 1, node.operands.end(),
                       [&](ValueId operand) {
                         return operand == kNoValue ||
                                builder.graph().nodes[operand].op == Op::kWeight;
                       }) &&
           node.operands[3] == kNoValue && KeepsBlocksWhole(node, chips_);
  }

  ValueId GatherColumns(Node node, GraphBuilder& builder) {
    const int64_t columns = node.type.dim(-1);
    for (ValueId& operand : std::span(node.operands).subspan(1)) {
      if (operand != kNoValue) operand = CutWeight(operand, {{0, chips_}}, builder);
    }
    const ValueId all =
        builder.Add(Op::kAllGather, {builder.Add(std::move(node))}, {{"chips", int64_t{chips_}}});
    return columns % chips_ == 0 ? all
                                 : builder.Slice(all, builder.type(all).rank() - 1, 0, columns);
  }

  // The last parts are padded with zeros if the axis does not divide.
  ValueId CutWeight(ValueId whole, const Cut& cut, GraphBuilder& builder) {
    Node node = builder.graph().nodes[whole];
    const Weight& source = weights_.at(node.name);
    int64_t& size = node.type.shape[cut.split.axis];
    size = (size * cut.repeats + cut.split.parts - 1) / cut.split.parts;
    absl::StrAppend(&node.name, "@", cut.split.axis, "/", cut.split.parts);
    node.attributes["sharded"] = int64_t{1};
    TensorType stacked = node.type;
    stacked.shape.insert(stacked.shape.begin(), chips_);
    weights_.try_emplace(node.name,
                         source.Derive(stacked, [cut, size, chips = chips_](const Tensor& x) {
                           return Deal(x, cut, size, chips);
                         }));
    return builder.Add(std::move(node));
  }

  const Graph& graph_;
  WeightTable& weights_;
  int chips_;
  ShardingPlan plan_;
  const std::vector<int> uses_ = graph_.UseCounts();

  // Pools that a step both reads and rewrites. Each chip has its own, even of all the heads.
  std::set<ValueId> recurrent_;

  // Values that an all_reduce gives, of the experts' results or of what is made of them.
  std::set<ValueId> deferrable_;
};

}  // namespace

absl::Status ShardOverChips(Module& module, int chips) {
  if (chips == 1) return absl::OkStatus();
  for (Graph& graph : module.graphs) {
    Sharder sharder(graph, module.weights, chips);
    NPUKIT_RETURN_IF_ERROR(Rewrite(graph, chips, [&](ValueId id, Node node, GraphBuilder& builder) {
      return sharder.Shard(id, std::move(node), builder);
    }));
  }
  return absl::OkStatus();
}

}  // namespace npukit
