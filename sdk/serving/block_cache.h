// A pool of KV blocks that remembers what released blocks hold, until it needs them again.
#ifndef NPUKIT_SDK_SERVING_BLOCK_CACHE_H_
#define NPUKIT_SDK_SERVING_BLOCK_CACHE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace npukit::serving {

class BlockCache {
 public:
  // At most `max_idle` blocks are kept for their contents while no sequence uses them.
  BlockCache(int64_t size, int64_t max_idle);

  // Blocks that no sequence uses, whether or not they hold a prefix.
  int64_t available() const { return std::ssize(blank_) + idle_; }
  bool is_idle(int32_t block) const { return blocks_[block].users == 0; }

  // A blank block or, without one, the idle block that was released longest ago.
  int32_t Acquire();

  // -1 if no block holds this.
  int32_t Find(uint64_t hash) const;

  // Adds a user to a block that Find gave.
  void Share(int32_t block);
  void Release(int32_t block);

  // Lets Find give a block that is in use and will not be written again.
  void Publish(int32_t block, uint64_t hash);

 private:
  struct Block {
    int32_t users = 0;

    // Its neighbours in the ring of idle blocks.
    int32_t older = 0;
    int32_t newer = 0;
    std::optional<uint64_t> hash;
  };

  void Unlink(int32_t block);
  void ForgetOldest();

  // One more entry than there are blocks: the last is the head of that ring.
  std::vector<Block> blocks_;
  int32_t head_;
  int64_t max_idle_;
  int64_t idle_ = 0;
  std::vector<int32_t> blank_;
  absl::flat_hash_map<uint64_t, int32_t> by_hash_;
};

}  // namespace npukit::serving

#endif  // NPUKIT_SDK_SERVING_BLOCK_CACHE_H_
