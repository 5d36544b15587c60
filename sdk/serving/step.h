// What the scheduler knows of a request, and the work that it hands out. Neither holds a token, so
// the same scheduler serves a model and predicts traffic.
#ifndef NPUKIT_SDK_SERVING_STEP_H_
#define NPUKIT_SDK_SERVING_STEP_H_

#include <cstdint>
#include <vector>

#include "sdk/runtime/tokens.h"

namespace npukit::serving {

struct Sequence {
  // Set by the owner.
  int64_t prompt_length = 0;

  // The prompt and the most new tokens that it may get.
  int64_t max_length = 0;

  // For each whole block of tokens, a hash of all that its keys depend on. Sequences share a block
  // only if this is equal. The owner may add to it as the sequence grows, or leave it empty.
  std::vector<uint64_t> hashes;

  // Runs of tokens that must be computed together.
  std::vector<TokenRange> whole;

  // Tokens whose keys arrive from another pool, once the sequence has blocks for them.
  int64_t imported = 0;

  // How many tokens are proposed for the next step.
  int64_t drafts = 0;

  // How many of the highest scores decide a token: 1 for greedy choice, and 0 if it takes them all.
  int64_t candidates = 0;

  int32_t adapter = 0;
  TokenRange encoder_range;

  // Tokens that are known. The owner sets it at first, and the scheduler keeps it and the rest.
  int64_t length = 0;

  // Tokens whose keys are in the cache.
  int64_t computed = 0;

  // While it runs: its place among the window rings, recurrent states and encoder outputs.
  int32_t slot = -1;
  std::vector<int32_t> blocks;

  // How many of those have been offered to other sequences.
  int64_t published = 0;

  // Tokens of the prompt that were found in the cache when it first ran.
  int64_t cached_tokens = 0;
  int64_t preemptions = 0;
};

// Some tokens of one sequence.
struct Work {
  int64_t end() const { return start + tokens; }

  Sequence* sequence = nullptr;
  int64_t start = 0;

  // Of these, the last `drafts` are proposals.
  int64_t tokens = 0;
  int64_t drafts = 0;

  // Whether a token is chosen after the last known token, and after each proposal.
  bool wants_logits = false;
};

struct Step {
  bool empty() const { return decodes.empty() && prefills.empty(); }

  // Each feeds back the newest token of its sequence.
  std::vector<Work> decodes;

  // Pieces of prompts, and of sequences that are computed again after preemption.
  std::vector<Work> prefills;
};

}  // namespace npukit::serving

#endif  // NPUKIT_SDK_SERVING_STEP_H_
