// The device's buffers, and the account of what they take of each chip's DRAM.
#ifndef NPUKIT_SIMULATOR_DRAM_H_
#define NPUKIT_SIMULATOR_DRAM_H_

#include <cstdint>
#include <set>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "sdk/device/backend.h"
#include "simulator/execution/zeroed_memory.h"
#include "simulator/isa/address.h"
#include "simulator/timing/performance_counters.h"

namespace npukit::sim {

// Sizes are those of one chip. Programs run one at a time, so they share the largest arena.
class Dram {
 public:
  explicit Dram(PerformanceCounters& counters) : counters_(counters) {}

  PerformanceCounters& counters() const { return counters_; }

  // ResourceExhausted if `needed` is more than a chip has. `what` is the subject of the message.
  absl::Status CheckFits(std::string_view what, int64_t needed) const;

  absl::Status AddBuffer(int64_t bytes);
  void RemoveBuffer(int64_t bytes) { buffer_bytes_ -= bytes; }

  absl::Status AddArena(std::string_view graph, int64_t bytes);
  void RemoveArena(int64_t bytes) { arenas_.erase(arenas_.find(bytes)); }
  int64_t LargestArena() const { return *arenas_.rbegin(); }

 private:
  absl::Status Admit(std::string_view what, int64_t buffer_bytes, int64_t arena_bytes);

  PerformanceCounters& counters_;
  int64_t buffer_bytes_ = 0;
  std::multiset<int64_t> arenas_ = {0};
};

// Takes host memory only once it is written or bound. Constant data is used in place.
class DramBuffer : public BackendBuffer {
 public:
  static absl::StatusOr<std::unique_ptr<BackendBuffer>> Create(Dram& dram,
                                                               const BufferOptions& options);
  DramBuffer(const DramBuffer&) = delete;
  DramBuffer& operator=(const DramBuffer&) = delete;
  ~DramBuffer() override { dram_.RemoveBuffer(PerChip(options_.size)); }

  absl::Status Write(int64_t offset, std::span<const std::byte> bytes) override;
  absl::Status Read(int64_t offset, std::span<std::byte> bytes) override;
  absl::Status CopyFrom(int64_t offset, BackendBuffer& source, int64_t source_offset,
                        int64_t size) override;

  Binding Bind();

  // Zeroes the first `size` bytes, at no cost in cycles.
  void Clear(int64_t size);

 private:
  DramBuffer(Dram& dram, const BufferOptions& options) : dram_(dram), options_(options) {}

  int64_t PerChip(int64_t bytes) const;
  bool untouched() const { return options_.constant_data == nullptr && memory_.data() == nullptr; }

  Dram& dram_;
  BufferOptions options_;
  ZeroedMemory memory_;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_DRAM_H_
