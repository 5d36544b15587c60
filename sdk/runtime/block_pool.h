#ifndef NPUKIT_SDK_RUNTIME_BLOCK_POOL_H_
#define NPUKIT_SDK_RUNTIME_BLOCK_POOL_H_

#include <cstdint>
#include <numeric>
#include <vector>

#include "absl/log/check.h"

namespace npukit {

// Counts the users of each block of a pool.
class BlockPool {
 public:
  explicit BlockPool(int64_t size) : users_(size), free_(size) {
    std::iota(free_.rbegin(), free_.rend(), 0);
  }

  int64_t available() const { return std::ssize(free_); }
  int users(int32_t block) const { return users_[block]; }

  // The block that was freed last comes first, which keeps the touched part of a pool small.
  int32_t Acquire() {
    CHECK(!free_.empty());
    const int32_t block = free_.back();
    free_.pop_back();
    users_[block] = 1;
    return block;
  }

  void Share(int32_t block) { ++users_[block]; }

  void Release(int32_t block) {
    if (--users_[block] == 0) free_.push_back(block);
  }

 private:
  std::vector<int> users_;
  std::vector<int32_t> free_;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_BLOCK_POOL_H_
