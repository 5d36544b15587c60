// Decides which values of a graph are split over chips.
#ifndef NPUKIT_SDK_COMPILER_SHARDING_PLAN_H_
#define NPUKIT_SDK_COMPILER_SHARDING_PLAN_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "sdk/ir/graph.h"

namespace npukit {

// A value cut into equal parts along an axis. With fewer parts than chips, neighbouring chips hold
// the same part: that is how 2 KV heads serve 8 chips.
struct Split {
  // One of the parts that a chip holds.
  struct Holding {
    int64_t part;

    // A chip with fewer parts of its own than the others repeats one, so that all have one shape.
    bool is_spare;
  };

  // The same parts, of a value that has them along another axis.
  Split Along(int64_t other_axis) const { return {other_axis, parts, group, spares_are_zero}; }

  std::vector<Holding> HoldingsOf(int chip, int chips) const;

  // What a chip holds of an axis of this length.
  int64_t ShareOf(int64_t length, int chips) const {
    return (length + parts - 1) / parts * std::ssize(HoldingsOf(0, chips));
  }

  bool operator==(const Split& other) const = default;

  int64_t axis = 0;
  int64_t parts = 1;

  // If not 0, the parts are heads that do not divide among the chips, and this many in a row share
  // a KV head. A chip holds whole such groups, or some heads of one.
  int64_t group = 0;

  // So it is in the matrix of a reduction, where no part may count twice.
  bool spares_are_zero = false;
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
// An expert is split only over the chips of one of `expert_groups`.
ShardingPlan PlanSharding(const Graph& graph, int chips, int expert_groups = 1);

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_SHARDING_PLAN_H_
