// What a decoder is given. Public API.
#ifndef NPUKIT_SDK_RUNTIME_TOKENS_H_
#define NPUKIT_SDK_RUNTIME_TOKENS_H_

#include <cstdint>
#include <vector>

#include "sdk/tensor/tensor.h"

namespace npukit {

// Marks a token that comes as an embedding.
inline constexpr int32_t kEmbeddedToken = -1;

// The half-open range [begin, end).
struct TokenRange {
  int64_t begin = 0;
  int64_t end = 0;
};

// Tokens to append to one sequence.
struct Tokens {
  int64_t size() const { return std::ssize(ids); }

  // How many are not masked.
  int64_t Visible() const;

  // How many masked tokens stand first.
  int64_t LeftPadding() const;

  // The tokens from `begin` to `end`. A bidirectional range is kept if it lies inside.
  Tokens Sub(int64_t begin, int64_t end) const;

  std::vector<int32_t> ids;

  // f32[n,hidden]: one row for each kEmbeddedToken, in order.
  Tensor embeddings;

  // Empty to count on from the sequence's last position.
  std::vector<int32_t> positions;

  // Empty, or 0 for each token that others must not see. Such a token takes no room in the cache.
  std::vector<int32_t> mask;

  // Runs of tokens that all see each other, in order.
  std::vector<TokenRange> bidirectional;

  // For a model whose positions have several axes, such as time, height and width: the tokens'
  // positions on each. If it is empty, every axis has `positions`. Otherwise, and without
  // `positions`, later tokens count on from the highest position that any axis has reached.
  std::vector<std::vector<int32_t>> axis_positions;
};

// Where one sequence stands in the KV cache. Its owner fills in the blocks, and the decoder
// advances the rest.
struct CacheView {
  // Key j is in blocks[j / block size].
  std::vector<int32_t> blocks;

  // For sliding layers: a ring that holds key j in entry (j / block size) % its full length.
  std::vector<int32_t> window_blocks;

  // Keys in the cache. Start it above 0 to go on from blocks that are already filled.
  int64_t length = 0;

  // The next position id, less `length`.
  int64_t position_offset = 0;

  // For each masked token so far, `length` as it was then.
  std::vector<int64_t> masked;

  // The slot that holds the encoder's keys, and which of them count.
  int32_t encoder_slot = -1;
  TokenRange encoder_range;

  int32_t adapter = 0;

  // For a model with recurrent layers: the slot of the sequence's state, which no other may use. It
  // is read only once `length` is above 0, so a new sequence need not clear it.
  int32_t state_slot = -1;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_TOKENS_H_
