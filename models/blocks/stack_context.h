#ifndef NPUKIT_MODELS_BLOCKS_STACK_CONTEXT_H_
#define NPUKIT_MODELS_BLOCKS_STACK_CONTEXT_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "models/blocks/block.h"
#include "models/blocks/network.h"
#include "models/blocks/rope.h"
#include "models/blocks/stack.h"
#include "sdk/runtime/cache_geometry.h"

namespace npukit {

struct StackOptions {
  int64_t rows = 1;
  int64_t tokens = 1;

  // A decoder's caches. An encoder has none.
  std::optional<CacheGeometry> cache;

  // Whether an encoder takes `spans`, to leave out padding.
  bool padded = false;

  // Whether an encoder takes `position_ids`. Otherwise its tokens stand at positions from 0.
  bool takes_positions = false;

  // Keys per partition for flash attention; 0 for eager.
  int64_t partition = 0;

  // The (layer, head) pairs whose cross-attention probabilities are wanted.
  std::vector<std::pair<int64_t, int64_t>> alignment_heads;

  // Of the pools of self-attention. The precision pass lowers f32.
  DType cache_type = DType::kF32;

  // In a mixed step, where `tokens` is 1: the last so many rows are one sequence's chunk.
  int64_t chunk_rows = 0;
};

// What the blocks of one graph share: its sizes, the inputs that describe its tokens, and the
// caches. Whatever several layers ask for is built once.
class StackContext {
 public:
  StackContext(Network& net, const LayerStack& stack, StackOptions options)
      : net_(net), stack_(stack), options_(std::move(options)) {}

  Network& net() { return net_; }
  const StackOptions& options() const { return options_; }

  // False in an encoder, whose blocks see all their tokens at once and keep no state.
  bool has_cache() const { return options_.cache.has_value(); }

  // The layer that is being built, which labels and states are named after.
  int64_t layer() const { return layer_; }
  void set_layer(int64_t layer) { layer_ = layer; }

  // What the first layer took.
  ValueId embeddings() const { return embeddings_; }
  void set_embeddings(ValueId embeddings) { embeddings_ = embeddings; }

  // The value of this name, which the first block to ask for it builds.
  ValueId Shared(const std::string& name, absl::FunctionRef<ValueId()> build);

  // Labels the nodes that follow "layers.N.`part`".
  void Label(std::string_view part);

  // Keeps a value in fp32 if this model's could overflow fp16.
  ValueId KeepInRange(ValueId x);

  // i32[rows or 1,tokens].
  ValueId Positions();

  // The second operand of the `rope` op.
  ValueId RopeTable(const Rope& rope);

  // The stack's relative bias, [rows or 1,heads,tokens,keys]; kNoValue if it has none.
  ValueId AttentionBias(int64_t heads);

  // This layer's pool for `state`, [pages,heads,tokens of a page,width].
  ValueId Pool(const State& state);

  // Writes the entries `x` [rows,tokens,heads,width] of these tokens, and gives the pool after it.
  ValueId Write(const State& state, ValueId x);

  // The pool that the Write of an earlier layer gave.
  ValueId Written(const State& state, int64_t layer) const;

  // The `paged_attention` of `q` over two pools of the cache that holds `state`.
  ValueId Attend(const State& state, ValueId q, ValueId keys, ValueId values,
                 const Attributes& attributes, ValueId bias = kNoValue, ValueId sinks = kNoValue);

  // i32[rows,pages]: the pages of the pool that hold each row's entries.
  ValueId BlockTable(const State& state);

  // One [rows,tokens,keys] for each of `alignment_heads` that the layers so far have.
  std::vector<ValueId>& alignments() { return alignments_; }

 private:
  // The prefix that the cache of `state` has in the graph's signature.
  std::string_view CacheOf(const State& state) const;

  // The width of that cache's block table.
  int64_t PagesOf(const State& state) const;

  Network& net_;
  const LayerStack& stack_;
  StackOptions options_;
  int64_t layer_ = 0;
  ValueId bias_ = kNoValue;
  ValueId embeddings_ = kNoValue;
  std::map<std::string, ValueId> shared_;
  std::map<std::pair<int64_t, std::string>, ValueId> written_;
  std::vector<std::pair<Rope, ValueId>> rope_tables_;
  std::vector<ValueId> alignments_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_STACK_CONTEXT_H_
