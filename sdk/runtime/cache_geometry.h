// The sizes of a decoder's KV pools. Public API.
#ifndef NPUKIT_SDK_RUNTIME_CACHE_GEOMETRY_H_
#define NPUKIT_SDK_RUNTIME_CACHE_GEOMETRY_H_

#include <algorithm>
#include <cstdint>

namespace npukit {

struct CacheGeometry {
  // The entries that a sequence of `length` keys needs in each table.
  int64_t BlocksFor(int64_t length) const { return num_blocks == 0 ? 0 : Covering(length); }
  int64_t WindowBlocksFor(int64_t length) const { return std::min(ring_blocks, Covering(length)); }
  int64_t Covering(int64_t length) const { return (length + block_size - 1) / block_size; }

  int64_t num_window_blocks() const { return slots * ring_blocks; }

  // Sequences that can be live at once.
  int64_t slots = 1;
  int64_t max_seq_len = 0;
  int64_t block_size = 1;

  // Blocks in the pool of the full-attention layers; 0 if there are none.
  int64_t num_blocks = 0;

  // The window of the sliding layers and the length of a sequence's ring; 0 if there are none.
  int64_t window = 0;
  int64_t ring_blocks = 0;

  // Keys in an encoder slot; 0 without cross-attention.
  int64_t encoder_length = 0;

  // Whether each sequence also needs one of `slots` recurrent states.
  bool recurrent = false;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_CACHE_GEOMETRY_H_
