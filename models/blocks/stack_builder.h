#ifndef NPUKIT_MODELS_BLOCKS_STACK_BUILDER_H_
#define NPUKIT_MODELS_BLOCKS_STACK_BUILDER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/blocks/network.h"
#include "models/blocks/spec.h"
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
  bool placed = false;

  // Keys per partition for flash attention; 0 for eager.
  int64_t partition = 0;

  // The (layer, head) pairs whose cross-attention probabilities are wanted.
  std::vector<std::pair<int64_t, int64_t>> alignment_heads;
};

// Builds the layers of a stack, for an encoder or for a step of a decoder.
class StackBuilder {
 public:
  StackBuilder(Network& net, const LayerStack& stack, StackOptions options);

  ValueId LookUp(ValueId ids);

  // Adds the position embeddings and applies the embedding norm.
  ValueId Begin(ValueId embeddings);
  ValueId RunLayer(ValueId x, int64_t index);

  // Begin, every layer, and the final norm.
  ValueId Run(ValueId embeddings);

  // Writes each layer's keys and values of an encoder's output to the cross-attention cache.
  void WriteCrossKv(ValueId states);

  // One [rows,tokens,keys] for each alignment head that the layers so far have.
  const std::vector<ValueId>& alignments() const { return alignments_; }

 private:
  void Label(std::string_view part);
  ValueId Positions();
  ValueId RopeTable(const Rope& rope);
  ValueId Bias(int64_t heads);
  ValueId Heads(ValueId x, const Projection& projection, int64_t head_dim, std::string_view label);
  ValueId Pool(std::string_view cache, std::string_view name, const Attention& attention);
  ValueId Write(std::string_view cache, std::string_view name, const Attention& attention,
                ValueId x);
  ValueId Attend(std::string_view cache, const Attention& attention, ValueId q, ValueId k,
                 ValueId v, ValueId bias);
  ValueId Merge(ValueId heads, const Attention& attention, std::string_view label);
  ValueId SelfAttention(ValueId x, const Attention& attention);
  ValueId CrossAttention(ValueId x, const Attention& attention);
  void Align(ValueId q, ValueId k_pool, const Attention& attention);
  ValueId Feed(ValueId x, const FeedForward& feed);

  // Keeps a value in fp32 if fp16 could not hold it.
  ValueId Wide(ValueId x);

  Network& net_;
  const LayerStack& stack_;
  StackOptions options_;
  int64_t layer_ = 0;
  ValueId bias_ = kNoValue;
  std::vector<std::pair<Rope, ValueId>> rope_tables_;
  std::vector<ValueId> alignments_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_STACK_BUILDER_H_
