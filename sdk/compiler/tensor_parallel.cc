#include "sdk/compiler/tensor_parallel.h"

#include <algorithm>
#include <map>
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

  // Chip c also keeps only run c % `expert_groups` of the first axis.
  int64_t expert_groups = 1;
};

int64_t CeilDiv(int64_t value, int64_t step) { return (value + step - 1) / step; }

Tensor Deal(Tensor whole, const Cut& cut, int chips) {
  const int64_t axis = cut.split.axis;
  if (cut.repeats > 1) {
    Shape shape = whole.shape();
    shape.insert(shape.begin() + axis + 1, 1);
    const std::vector<Tensor> copies(cut.repeats, whole.Reshaped(shape));
    shape.erase(shape.begin() + axis + 1);
    shape[axis] *= cut.repeats;
    whole = Concat(copies, axis + 1).Reshaped(shape);
  }
  const int64_t size = CeilDiv(whole.dim(axis), cut.split.parts);
  whole = Pad(whole, axis, 0, size * cut.split.parts - whole.dim(axis));
  const int64_t run = CeilDiv(whole.dim(0), cut.expert_groups);
  if (cut.expert_groups > 1) whole = Pad(whole, 0, 0, run * cut.expert_groups - whole.dim(0));
  std::vector<Tensor> shares;
  shares.reserve(chips);
  for (int chip = 0; chip < chips; ++chip) {
    const Tensor own = whole.Rows(chip % cut.expert_groups * run, run);
    std::vector<Tensor> parts;
    for (const auto [part, is_spare] : cut.split.HoldingsOf(chip, chips)) {
      parts.push_back(Slice(own, axis, part * size, size));
      if (is_spare && cut.split.spares_are_zero) parts.back() = Tensor::Zeros(parts.back().type());
    }
    shares.push_back(parts.size() == 1 ? parts[0] : Concat(parts, axis));
  }
  return Stack(shares);
}

class Sharder {
 public:
  Sharder(const Graph& graph, WeightTable& weights, int chips, int expert_groups)
      : graph_(graph),
        weights_(weights),
        chips_(chips),
        expert_groups_(expert_groups),
        plan_(PlanSharding(graph, chips, expert_groups)) {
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
      if (TakesPartialSums(id, node, builder)) return Reduce(id, std::move(node), builder);
      if (node.op == Op::kExpertLinear && expert_groups_ > 1) {
        builder.Fail(Unsupported("the experts of \"", node.name, "\" cannot be split over ",
                                 chips_ / expert_groups_,
                                 " chips each; raise `expert_parallel_size`"));
      }
      return SplitsByColumns(node, builder) ? GatherColumns(std::move(node), builder)
                                            : builder.Add(std::move(node));
    }
    const int64_t groups = node.op == Op::kExpertLinear ? expert_groups_ : 1;
    if (groups > 1) {
      node.operands[2] =
          LocalRoutes(node.operands[2], builder.type(node.operands[1]).dim(0), builder);
    }
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const std::optional<Split> need = plan_.OperandSplit(graph_, id, i);
      if (!need.has_value() || builder.graph().nodes[node.operands[i]].op != Op::kWeight) continue;
      // Only the groups of a quantized row can fail to divide, and refining them keeps the values.
      const int64_t size = builder.type(node.operands[i]).dim(need->axis);
      node.operands[i] =
          CutWeight(node.operands[i], {*need, std::lcm(size, need->parts) / size, groups}, builder);
    }
    if (reduces) {
      if (node.op == Op::kExpertLinear) deferrable_[id] = groups > 1 ? node.operands[2] : kNoValue;
      return Reduce(id, std::move(node), builder);
    }
    int64_t& length = node.type.shape[split->second.axis];
    length = split->second.ShareOf(length, chips_);
    if (node.op == Op::kReshape) node.attributes["shape"] = node.type.shape;
    if (node.op == Op::kState) node.attributes["sharded"] = int64_t{1};
    return builder.Add(std::move(node));
  }

 private:
  // A chip's sum for a token that chose none of its experts is zero, and need not travel.
  ValueId Reduce(ValueId id, Node node, GraphBuilder& builder) const {
    const bool pinned = node.pinned;
    ValueId routes = deferrable_.contains(id) ? deferrable_.at(id) : kNoValue;
    if (builder.type(routes).dim(0) != node.type.elements() / node.type.dim(-1)) routes = kNoValue;
    const ValueId sum = builder.Add(Op::kAllReduce, {builder.Add(std::move(node)), routes});
    return pinned ? builder.Pin(sum) : sum;
  }

  // Each choice as a number among the chip's own experts, or -1 if the expert is another's.
  ValueId LocalRoutes(ValueId routes, int64_t experts, GraphBuilder& builder) {
    if (local_routes_.contains(routes)) return local_routes_[routes];
    const int64_t run = CeilDiv(experts, expert_groups_);
    std::vector<int32_t> numbers(chips_ * experts, -1);
    for (int64_t i = 0; i < std::ssize(numbers); ++i) {
      if (i % experts / run == i / experts % expert_groups_) numbers[i] = i % experts % run;
    }
    const std::string name = absl::StrCat("local_experts(", experts, ")");
    weights_.try_emplace(name, Weight::Of(Tensor::FromInts({chips_, experts}, numbers)));
    const ValueId table = builder.Add({.op = Op::kWeight,
                                       .attributes = {{"sharded", int64_t{1}}},
                                       .type = {DType::kI32, {experts}},
                                       .name = name});
    return local_routes_[routes] = builder.Add(Op::kGather, {table, routes});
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
    deferrable_[id] = adds ? kNoValue : deferrable_[sources[0]];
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
    size = cut.split.ShareOf(size * cut.repeats, chips_);
    node.type.shape[0] = CeilDiv(node.type.shape[0], cut.expert_groups);
    absl::StrAppend(&node.name, "@", cut.split.axis, "/", cut.split.parts);
    if (cut.split.group > 0)
      absl::StrAppend(&node.name, "/", cut.split.group, cut.split.spares_are_zero ? "z" : "");
    node.attributes["sharded"] = int64_t{1};
    TensorType stacked = node.type;
    stacked.shape.insert(stacked.shape.begin(), chips_);
    weights_.try_emplace(node.name, source.Derive(stacked, [cut, chips = chips_](const Tensor& x) {
      return Deal(x, cut, chips);
    }));
    return builder.Add(std::move(node));
  }

  const Graph& graph_;
  WeightTable& weights_;
  int chips_;
  int expert_groups_;
  ShardingPlan plan_;
  const std::vector<int> uses_ = graph_.UseCounts();

  // Pools that a step both reads and rewrites. Each chip has its own, even of all the heads.
  std::set<ValueId> recurrent_;

  // Values that an all_reduce gives, of the experts' results or of what is made of them. Each has
  // the chip's own routes, if those tell which of its rows are zeros.
  std::map<ValueId, ValueId> deferrable_;

  // By the routes that a router gave, in the new graph.
  std::map<ValueId, ValueId> local_routes_;
};

}  // namespace

absl::Status ShardOverChips(Module& module, int chips, int expert_groups) {
  if (chips == 1) return absl::OkStatus();
  if (expert_groups > 1 &&
      std::ranges::count(module.graphs.back().nodes, Op::kExpertLinear, &Node::op) == 0)
    return InvalidArgument("`expert_parallel_size` is set, but this model has no experts");
  for (Graph& graph : module.graphs) {
    Sharder sharder(graph, module.weights, chips, expert_groups);
    NPUKIT_RETURN_IF_ERROR(Rewrite(graph, chips, [&](ValueId id, Node node, GraphBuilder& builder) {
      return sharder.Shard(id, std::move(node), builder);
    }));
  }
  return absl::OkStatus();
}

}  // namespace npukit
