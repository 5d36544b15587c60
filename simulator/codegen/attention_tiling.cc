#include "simulator/codegen/attention_tiling.h"

#include <algorithm>

#include "simulator/isa/program.h"

namespace npukit::sim {

AttentionTiling ChooseAttentionTiling(const Spec& spec, const AttentionProblem& problem) {
  const int64_t side = std::max(spec.matrix.rows, spec.matrix.columns);
  AttentionTiling t;
  const auto rows = [&] { return t.tokens * problem.group; };
  const auto items = [&] {
    return problem.batch * CeilDiv(problem.tokens, t.tokens) * problem.kv_heads;
  };

  t.keys = problem.partition > 0 ? problem.partition
                                 : RoundUp(std::max<int64_t>(4 * side, 256), problem.key_block);
  t.key_block = std::min(problem.key_block, t.keys);
  t.keys = std::min(t.keys, problem.keys);
  if (problem.query_block > 0) {
    t.tokens = std::min(problem.query_block, problem.tokens);
  } else {
    const int64_t most = std::max<int64_t>(std::max<int64_t>(2 * side, 128) / problem.group, 1);
    t.tokens = CeilDiv(problem.tokens, CeilDiv(problem.tokens, most));
  }
  while (items() < spec.cores && t.tokens > 1 && rows() >= 2 * spec.matrix.rows)
    t.tokens = CeilDiv(t.tokens, 2);

  // Cores that no tile of queries needs take a share of the keys. The choice does not depend on how
  // many keys there may be, once they are enough to share, so a large cache costs nothing by
  // itself.
  const bool splits =
      problem.may_split_keys && 2 * items() <= spec.cores && problem.keys > 2 * t.keys;
  const auto suits = [&](int64_t lanes) {
    return splits || (problem.kv_heads % lanes == 0 &&
                      CeilDiv(items() / lanes, spec.cores) * lanes <= CeilDiv(items(), spec.cores));
  };
  const auto most_lanes = [&](int64_t lanes) {
    while (!suits(lanes)) --lanes;
    return lanes;
  };
  // Tiles of few rows need more lanes to cover the latency of the array.
  t.lanes = most_lanes(splits || rows() >= spec.matrix.rows ? 4 : 16);

  const auto footprint = [&] {
    return t.lanes * (rows() * (problem.row_bytes + problem.score_bytes * t.keys) +
                      problem.key_bytes * t.keys + 16 * kAlignment);
  };
  while (footprint() > spec.scratchpad.bytes / 2) {
    int64_t& larger = t.tokens == 1 || t.keys > rows() ? t.keys : t.tokens;
    if (t.lanes > 2 || (t.lanes == 2 && larger <= side)) {
      t.lanes = most_lanes(t.lanes - 1);
    } else if (larger == 1) {
      break;
    } else {
      larger = CeilDiv(larger, 2);
      if (&larger == &t.keys) t.key_block = std::min(t.key_block, t.keys);
    }
  }
  // A tile of padded scores must end where the next one begins.
  if (t.keys < problem.keys && t.keys % t.key_block != 0) t.key_block = 1;
  if (splits) t.splits = std::max<int64_t>(spec.cores / items(), 2);
  return t;
}

}  // namespace npukit::sim
