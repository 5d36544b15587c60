// Runs a workload on a device through a layer that may change how graphs are compiled and run.
#ifndef NPUKIT_CONFORMANCE_JUDGE_INTERPOSER_H_
#define NPUKIT_CONFORMANCE_JUDGE_INTERPOSER_H_

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "sdk/device/backend.h"
#include "sdk/device/device.h"

namespace npukit::conformance {

// Does the same work on whichever device it is given.
using Workload = std::function<absl::StatusOr<TensorMap>(const Plugin& plugin)>;

struct ForwardedBuffer : BackendBuffer {
  static ForwardedBuffer& Of(BackendBuffer* buffer) {
    return *static_cast<ForwardedBuffer*>(buffer);
  }

  absl::Status Write(int64_t offset, std::span<const std::byte> bytes) override {
    return buffer.Write(offset, bytes);
  }
  absl::Status Read(int64_t offset, std::span<std::byte> bytes) override {
    return buffer.Read(offset, bytes);
  }
  absl::Status CopyFrom(int64_t offset, BackendBuffer& source, int64_t source_offset,
                        int64_t size) override {
    return buffer.CopyFrom(offset, Of(&source).buffer, source_offset, size);
  }

  absl::StatusOr<Tensor> Snapshot(const TensorType& type) const {
    if (options.constant_data != nullptr) return Tensor::View(type, options.constant_data, nullptr);
    return buffer.ReadTensor(type);
  }

  Buffer buffer;
  BufferOptions options;
};

// The device's own buffers behind those that an executable of the layer is given.
std::vector<Buffer> Unwrap(std::span<BackendBuffer* const> buffers);

// `device` was opened from `plugin`. It and `graph` outlive the executable.
using Interposer = std::function<absl::StatusOr<std::unique_ptr<BackendExecutable>>(
    const Plugin& plugin, const Device& device, const Graph& graph)>;

// The workload must open its devices on this thread.
absl::StatusOr<TensorMap> RunThrough(const Interposer& interposer, const Plugin& plugin,
                                     const Workload& workload);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_INTERPOSER_H_
