#include "sdk/serving/block_cache.h"

#include <numeric>

#include "absl/log/check.h"

namespace npukit::serving {

BlockCache::BlockCache(int64_t size, int64_t max_idle)
    : blocks_(size + 1), head_(static_cast<int32_t>(size)), max_idle_(max_idle), blank_(size) {
  blocks_[head_].older = blocks_[head_].newer = head_;
  std::iota(blank_.rbegin(), blank_.rend(), 0);
}

void BlockCache::Unlink(int32_t block) {
  const Block& entry = blocks_[block];
  blocks_[entry.older].newer = entry.newer;
  blocks_[entry.newer].older = entry.older;
  --idle_;
}

void BlockCache::ForgetOldest() {
  CHECK_GT(idle_, 0);
  const int32_t block = blocks_[head_].newer;
  Unlink(block);
  by_hash_.erase(*blocks_[block].hash);
  blocks_[block].hash.reset();
  blank_.push_back(block);
}

int32_t BlockCache::Acquire() {
  if (blank_.empty()) ForgetOldest();
  const int32_t block = blank_.back();
  blank_.pop_back();
  blocks_[block].users = 1;
  return block;
}

int32_t BlockCache::Find(uint64_t hash) const {
  const auto found = by_hash_.find(hash);
  return found == by_hash_.end() ? -1 : found->second;
}

void BlockCache::Share(int32_t block) {
  if (blocks_[block].users++ == 0) Unlink(block);
}

void BlockCache::Release(int32_t block) {
  Block& entry = blocks_[block];
  if (--entry.users > 0) return;
  if (!entry.hash.has_value()) {
    blank_.push_back(block);
    return;
  }
  entry.older = blocks_[head_].older;
  entry.newer = head_;
  blocks_[entry.older].newer = blocks_[head_].older = block;
  if (++idle_ > max_idle_) ForgetOldest();
}

void BlockCache::Publish(int32_t block, uint64_t hash) {
  if (by_hash_.try_emplace(hash, block).second) blocks_[block].hash = hash;
}

}  // namespace npukit::serving
