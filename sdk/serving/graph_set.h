// A package's static graphs, and the runs of them that make up a step.
#ifndef NPUKIT_SDK_SERVING_GRAPH_SET_H_
#define NPUKIT_SDK_SERVING_GRAPH_SET_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/package/package.h"
#include "sdk/runtime/prefill_graphs.h"
#include "sdk/serving/step.h"

namespace npukit::serving {

struct GraphRun {
  // The row of the output that has the logits of the chunk's last token.
  int64_t ChunkRow() const { return logit_rows > rows + 1 ? chunk.tokens - 1 : rows; }

  // Owned by the GraphSet.
  const std::string* graph = nullptr;

  // The graph's sizes, padding included: rows of `row_tokens` each, and a chunk.
  int64_t rows = 0;
  int64_t row_tokens = 1;
  int64_t chunk_tokens = 0;
  int64_t logit_rows = 0;

  std::vector<Work> decodes;

  // Without a sequence if the run has none.
  Work chunk;
};

class GraphSet {
 public:
  // Refuses a package that generates no tokens.
  static absl::StatusOr<GraphSet> Of(const Package& package);

  const PrefillGraphs& prefills() const { return prefills_; }
  int64_t speculative_tokens() const { return speculative_tokens_; }

  // Each is empty if the package can do it.
  const std::string& why_no_prefix_caching() const { return why_no_prefix_caching_; }
  const std::string& why_no_mixed_steps() const { return why_no_mixed_steps_; }
  const std::string& why_no_speculation() const { return why_no_speculation_; }

  // The decoding rows share a run with the first chunk, if there is a graph for both. No chunk is
  // larger than `max_chunk` if the package has a smaller size.
  std::vector<GraphRun> Plan(const Step& step, int64_t max_chunk = INT64_MAX) const;

 private:
  struct Batch {
    int64_t rows;
    int64_t chunk_tokens;
    std::string name;
  };

  void AddChunks(const Work& work, int64_t max_chunk, std::vector<GraphRun>& runs) const;
  GraphRun Decoding(std::vector<Work> decodes) const;

  PrefillGraphs prefills_;

  // Each with its rows rising.
  std::vector<Batch> decodes_;
  std::vector<Batch> verifiers_;
  std::vector<Batch> mixed_;

  int64_t speculative_tokens_ = 0;
  bool all_logits_ = false;
  bool has_prefill_ = false;

  // Dynamic RoPE gives each new token the frequencies of the length at which it was generated.
  bool replays_token_by_token_ = false;

  std::string why_no_prefix_caching_;
  std::string why_no_mixed_steps_;
  std::string why_no_speculation_;
};

// What a draft model computes in pass number `pass` of a step. The first takes in all the known
// tokens. Each pass proposes one token, which the next takes in, so the draft model's cache always
// holds what the main model's does. The passes end at the first that is empty.
Step DraftPass(const Step& step, int64_t pass);

}  // namespace npukit::serving

#endif  // NPUKIT_SDK_SERVING_GRAPH_SET_H_
