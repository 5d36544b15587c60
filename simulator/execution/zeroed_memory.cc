#include "simulator/execution/zeroed_memory.h"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

namespace npukit::sim {
namespace {

// Smaller blocks come from the heap, where sanitizers can guard them.
constexpr int64_t kMappedBytes = 64 << 10;

}  // namespace

std::byte* ZeroedMemory::Reserve(int64_t bytes) {
  if (bytes <= bytes_) return data_;
  Release();
  void* block = bytes < kMappedBytes ? std::calloc(bytes, 1)
                                     : mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (block == nullptr || block == MAP_FAILED) throw std::bad_alloc();
  bytes_ = bytes;
  return data_ = static_cast<std::byte*>(block);
}

void ZeroedMemory::Release() {
  if (bytes_ < kMappedBytes) {
    std::free(data_);
  } else {
    munmap(data_, bytes_);
  }
  data_ = nullptr;
  bytes_ = 0;
}

}  // namespace npukit::sim
