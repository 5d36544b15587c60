// Decides which values of a graph are split over chips.
#ifndef NPUKIT_SDK_COMPILER_SHARDING_PLAN_H_
#define NPUKIT_SDK_COMPILER_SHARDING_PLAN_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>

#include "sdk/ir/graph.h"

namespace npukit {

// A value cut into equal parts along an axis. With fewer parts than chips, neighbouring chips hold
// the same part: that is how 2 KV heads serve 8 chips.
struct Split {
  int64_t axis = 0;
  int64_t parts = 1;

  bool operator==(const Split& other) const = default;
};

struct ShardingPlan {
  // How each computed value and state is split. Weights are cut to suit each user instead.
  std::map<ValueId, Split> splits;

  // Matrix products over a split inner axis. Each chip gets a partial sum.
  std::set<ValueId> reductions;

  // How a node needs its operand at `index` split, if at all.
  std::optional<Split> OperandSplit(const Graph& graph, ValueId id, size_t index) const;
};

// Whether cutting the rows of a linear op's weight into `parts` cuts no block that shares a scale.
bool KeepsBlocksWhole(const Node& linear, int64_t parts);

// Works back from each matrix product to those that feed it, through ops that treat heads or
// columns apart. On a transformer this finds the attention and feed-forward splits of Megatron-LM.
ShardingPlan PlanSharding(const Graph& graph, int chips);

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_SHARDING_PLAN_H_
