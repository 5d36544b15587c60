#include "conformance/reference/host_buffer.h"

#include <sys/mman.h>

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace npukit {

absl::StatusOr<std::unique_ptr<BackendBuffer>> HostBuffer::Create(const BufferOptions& options) {
  std::unique_ptr<HostBuffer> buffer(new HostBuffer);
  void* data = const_cast<void*>(options.constant_data);
  if (data == nullptr && options.size > 0) {
    data = options.size > kCapacity ? MAP_FAILED
                                    : mmap(nullptr, options.size, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the host cannot map a buffer of ", options.size, " bytes"));
    }
    buffer->mapped_ = true;
  }
  buffer->bytes_ = {static_cast<std::byte*>(data), static_cast<size_t>(options.size)};
  return buffer;
}

HostBuffer::~HostBuffer() {
  if (mapped_) munmap(bytes_.data(), bytes_.size());
}

absl::Status HostBuffer::Write(int64_t offset, std::span<const std::byte> bytes) {
  std::ranges::copy(bytes, bytes_.begin() + offset);
  return absl::OkStatus();
}

absl::Status HostBuffer::Read(int64_t offset, std::span<std::byte> bytes) {
  std::ranges::copy(bytes_.subspan(offset, bytes.size()), bytes.begin());
  return absl::OkStatus();
}

}  // namespace npukit
