#ifndef NPUKIT_SIMULATOR_EXECUTION_ZEROED_MEMORY_H_
#define NPUKIT_SIMULATOR_EXECUTION_ZEROED_MEMORY_H_

#include <cstddef>
#include <cstdint>

namespace npukit::sim {

// Host memory that starts as zeros. A large block takes up only the pages that are touched.
class ZeroedMemory {
 public:
  ZeroedMemory() = default;
  ZeroedMemory(const ZeroedMemory&) = delete;
  ZeroedMemory& operator=(const ZeroedMemory&) = delete;
  ~ZeroedMemory() { Release(); }

  // Null until Reserve is called.
  std::byte* data() const { return data_; }

  // Growing starts again from zeros. Throws std::bad_alloc, as a container would.
  std::byte* Reserve(int64_t bytes);

 private:
  void Release();

  std::byte* data_ = nullptr;
  int64_t bytes_ = 0;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_EXECUTION_ZEROED_MEMORY_H_
