#ifndef NPUKIT_CONFORMANCE_REFERENCE_HOST_BUFFER_H_
#define NPUKIT_CONFORMANCE_REFERENCE_HOST_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "sdk/device/backend.h"

namespace npukit {

// A device buffer in host memory. Pages cost nothing until they are written, so a KV pool may be
// far larger than the part in use. Constant data is used in place.
class HostBuffer : public BackendBuffer {
 public:
  // What a device made of these reports as its memory, and the limit of one buffer.
  static constexpr int64_t kCapacity = int64_t{1} << 40;

  static absl::StatusOr<std::unique_ptr<BackendBuffer>> Create(const BufferOptions& options);
  static std::span<std::byte> BytesOf(BackendBuffer* buffer) {
    return static_cast<HostBuffer*>(buffer)->bytes_;
  }

  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;
  ~HostBuffer() override;

  absl::Status Write(int64_t offset, std::span<const std::byte> bytes) override;
  absl::Status Read(int64_t offset, std::span<std::byte> bytes) override;

 private:
  HostBuffer() = default;

  std::span<std::byte> bytes_;
  bool mapped_ = false;
};

}  // namespace npukit

#endif  // NPUKIT_CONFORMANCE_REFERENCE_HOST_BUFFER_H_
