// Before an `expert_linear`, one kernel sorts the router's choices by expert into a table. The
// product's loops then follow that table, so only the chosen experts' weights move.
#ifndef NPUKIT_SIMULATOR_CODEGEN_OPS_EXPERTS_H_
#define NPUKIT_SIMULATOR_CODEGEN_OPS_EXPERTS_H_

#include <algorithm>
#include <cstdint>

#include "simulator/codegen/lowering.h"

namespace npukit::sim {

// A pair is a token and one of its choices. Pairs are sorted in batches that fit the scratchpad,
// and the table has a row for each batch:
//
//   the number of groups, and the first place and the number of the pairs that have no expert
//   for each group: its expert, its first place, and its number of pairs
//   for each place: its pair
//   for each place: its token
struct GroupTable {
  GroupTable(const Spec& spec, const Graph& graph, const Node& node);

  int64_t batches() const { return CeilDiv(tokens, batch_tokens); }
  int64_t batch_pairs() const { return batch_tokens * choices; }
  int64_t most_groups() const { return std::min(batch_pairs(), experts); }

  // Columns.
  int64_t first_pair() const { return 3 * (1 + most_groups()); }
  int64_t first_token() const { return first_pair() + batch_pairs(); }
  int64_t width() const { return first_token() + batch_pairs(); }

  int64_t tokens;
  int64_t choices;
  int64_t experts;
  int64_t batch_tokens;
};

// Writes the table, as `op.result`, for the `expert_linear` that is `op.node`. The lowering of that
// op gets the table as one more operand.
void LowerGrouping(Lowering& op);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_OPS_EXPERTS_H_
