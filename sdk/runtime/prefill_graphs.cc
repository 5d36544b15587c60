#include "sdk/runtime/prefill_graphs.h"

#include <algorithm>

#include "sdk/runtime/signature.h"

namespace npukit {

namespace {

// Every run reads all the weights, which takes about as long as computing this many tokens.
constexpr int64_t kRunOverheadTokens = 128;

// 0 if there is no such graph.
int64_t TokensOf(const Graph* graph) {
  if (graph == nullptr) return 0;
  for (const Node& node : graph->nodes) {
    const bool is_main = node.name == signature::kIds || node.name == signature::kEmbeddings;
    if (node.op == Op::kInput && is_main && node.type.rank() > 1) return node.type.dim(1);
  }
  return 0;
}

}  // namespace

std::vector<int64_t> ChunkSizes(const CompileOptions& options) {
  if (options.prefill_chunk_sizes.empty()) return {options.prefill_chunk_size};
  return options.prefill_chunk_sizes;
}

std::string PrefillName(const CompileOptions& options, int64_t size) {
  return size == options.prefill_chunk_size ? std::string(signature::kPrefill)
                                            : signature::Prefill(size);
}

PrefillGraphs::PrefillGraphs(const Package& package) {
  const auto add = [&](const std::string& name) {
    const int64_t tokens = TokensOf(package.decoder.FindGraph(name));
    if (tokens == 0) return;
    const std::string headless = signature::FillCache(tokens);
    graphs_.push_back(
        {tokens, name, package.decoder.FindGraph(headless) != nullptr ? headless : name});
  };
  for (const int64_t size : ChunkSizes(package.options)) add(PrefillName(package.options, size));
  if (graphs_.empty()) {
    const std::string decode = signature::Decode(package.options.decoder_batch_sizes.front());
    graphs_.push_back({1, decode, decode});
  }
  text_graphs_ = graphs_.size();
  add(std::string(signature::kImagePrefill));
}

Chunk PrefillGraphs::Next(int64_t begin, int64_t end, std::span<const TokenRange> whole,
                          int64_t limit) const {
  // The size that would cover all the tokens at the least cost, padding included.
  const auto cost = [&](const PrefillGraph& graph) {
    return (end - begin + graph.tokens - 1) / graph.tokens * (graph.tokens + kRunOverheadTokens);
  };
  const PrefillGraph* best = graphs_.data();
  for (const PrefillGraph& graph : for_text()) {
    // A graph that the tokens fill has no padding, and smaller ones can take what is left.
    if (graph.tokens <= limit && (graph.tokens <= end - begin || cost(graph) <= cost(*best)))
      best = &graph;
  }
  Chunk chunk{best, std::min(begin + best->tokens, end)};
  for (const TokenRange& range : whole) {
    if (range.begin >= chunk.end || range.end <= chunk.end) continue;
    if (range.begin > begin) return {best, range.begin};
    const auto holds = [&](const PrefillGraph& graph) { return graph.tokens >= range.end - begin; };
    const auto found = std::ranges::find_if(graphs_, holds);
    return {found == graphs_.end() ? &graphs_.back() : &*found, range.end};
  }
  return chunk;
}

}  // namespace npukit
