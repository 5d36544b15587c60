// Which prefill graphs a package has, and how a prompt is cut into chunks for them.
#ifndef NPUKIT_SDK_RUNTIME_PREFILL_GRAPHS_H_
#define NPUKIT_SDK_RUNTIME_PREFILL_GRAPHS_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sdk/compiler/options.h"
#include "sdk/package/package.h"
#include "sdk/runtime/tokens.h"

namespace npukit {

// Rising. The last is `prefill_chunk_size`.
std::vector<int64_t> ChunkSizes(const CompileOptions& options);

// The graph that gives the outputs of a chunk of one of those sizes.
std::string PrefillName(const CompileOptions& options, int64_t size);

struct PrefillGraph {
  int64_t tokens = 0;
  std::string name;

  // The graph for a chunk whose logits are not wanted. It may be the same.
  std::string headless_name;
};

// One run of a prefill graph.
struct Chunk {
  const PrefillGraph* graph = nullptr;
  int64_t end = 0;
};

class PrefillGraphs {
 public:
  PrefillGraphs() = default;

  // A decoder that follows an encoder has no prefill graph, and its smallest decode graph stands
  // in.
  explicit PrefillGraphs(const Package& package);

  // Those for text, rising.
  std::span<const PrefillGraph> for_text() const { return std::span(graphs_).first(text_graphs_); }

  // The most tokens that one run takes, which an image's graph may set.
  int64_t widest() const { return graphs_.back().tokens; }

  // The first run for the tokens from `begin` to `end`, with a graph of at most `limit` tokens if
  // there is one. Tokens that see each other, as the ranges of `whole` do, stay in one chunk.
  Chunk Next(int64_t begin, int64_t end, std::span<const TokenRange> whole,
             int64_t limit = INT64_MAX) const;

 private:
  std::vector<PrefillGraph> graphs_;
  size_t text_graphs_ = 0;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_PREFILL_GRAPHS_H_
