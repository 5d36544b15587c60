// Hints that bring memory towards the host's caches. They touch nothing, so any address will do.
#ifndef NPUKIT_SIMULATOR_KERNELS_PREFETCH_H_
#define NPUKIT_SIMULATOR_KERNELS_PREFETCH_H_

#include <cstddef>
#include <cstdint>

namespace npukit::sim {

inline constexpr int64_t kCacheLine = 64;

// The host's own prefetcher does not follow a tile from row to row, and gains little within a row
// of up to kShortRow bytes.
inline constexpr int64_t kShortRow = 1024;
inline constexpr int64_t kRowsAhead = 8;

// The values are the compiler's degrees of locality.
enum class Cache : uint8_t { kL2 = 2, kL1 = 3 };

template <Cache kInto = Cache::kL2>
void PrefetchLine(const std::byte* address) {
  __builtin_prefetch(address, 0, static_cast<int>(kInto));
}

inline void Prefetch(const void* start, int64_t bytes) {
  const auto* const first = static_cast<const std::byte*>(start);
  const auto skew = static_cast<int64_t>(reinterpret_cast<uintptr_t>(first) % kCacheLine);
  for (int64_t i = -skew; i < bytes; i += kCacheLine) PrefetchLine(first + i);
}

// Rows that are fetched a few at a time, while other work goes on.
struct Lookahead {
  void Fetch(int64_t count) {
    for (; count > 0 && rows > 0; --count, --rows, row += pitch) Prefetch(row, bytes);
  }

  // Where the next `span` bytes start, for a caller that fetches them itself. After the last it is
  // `cached`, which costs nothing to fetch.
  const std::byte* Take(int64_t span, const void* cached) {
    if (rows <= 0) return static_cast<const std::byte*>(cached);
    const std::byte* const start = row + taken;
    taken += span;
    if (taken >= bytes) taken = 0, --rows, row += pitch;
    return start;
  }

  const std::byte* row = nullptr;
  int64_t pitch = 0;
  int64_t bytes = 0;
  int64_t rows = 0;
  int64_t taken = 0;  // Bytes of `row`.
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_KERNELS_PREFETCH_H_
