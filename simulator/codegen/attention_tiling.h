// Chooses how attention is cut into tiles and shared among the cores.
#ifndef NPUKIT_SIMULATOR_CODEGEN_ATTENTION_TILING_H_
#define NPUKIT_SIMULATOR_CODEGEN_ATTENTION_TILING_H_

#include <cstdint>

#include "simulator/spec/spec.h"

namespace npukit::sim {

struct AttentionProblem {
  int64_t batch = 1;
  int64_t tokens = 1;
  int64_t kv_heads = 1;
  int64_t group = 1;  // Query heads to a KV head.
  int64_t keys = 1;   // The most that one query sees.

  // Scratchpad bytes, for all the slots of their rings: for a row of queries with its sums, for a
  // key with its value, and for one score.
  int64_t row_bytes = 0;
  int64_t key_bytes = 0;
  int64_t score_bytes = 0;

  // The size of a tile of keys, if the graph asks for one.
  int64_t partition = 0;

  // The blocks of the kernel, as in Spec::AttentionKernel.
  int64_t query_block = 0;
  int64_t key_block = 1;

  bool may_split_keys = true;
};

// A tile of queries holds some tokens and, for each, the query heads of one KV head. A core works
// on several lanes at once, so that its matrix and vector units are busy with different ones.
struct AttentionTiling {
  int64_t tokens = 1;
  int64_t keys = 1;

  // The problem's, or less if a tile is smaller.
  int64_t key_block = 1;

  // Without a split, each lane is a KV head. With one, `splits` cores share each tile of queries,
  // and its tiles of keys are dealt out to all their lanes in turn.
  int64_t lanes = 1;
  int64_t splits = 1;
};

// If nothing fits the scratchpad, gives the smallest tiling.
AttentionTiling ChooseAttentionTiling(const Spec& spec, const AttentionProblem& problem);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_ATTENTION_TILING_H_
