// The caller's side of the device ABI. Plugin is public API; the rest serves the runtime and the
// conformance suite.
#ifndef NPUKIT_SDK_DEVICE_DEVICE_H_
#define NPUKIT_SDK_DEVICE_DEVICE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "sdk/device/description.h"
#include "sdk/device/npukit_device.h"
#include "sdk/ir/graph.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// A kind of device, with the settings to open it with. Models open it for the chips they need.
struct Plugin {
  // Loads a shared library, which stays loaded, and checks its ABI version and its table.
  static absl::StatusOr<Plugin> Load(const std::string& path);

  const NpukitDeviceApi* api = nullptr;
  DeviceOptions options;
};

// With NULL for the functions that came after the plug-in was built, whose own table is shorter.
NpukitDeviceApi CopyOfTable(const NpukitDeviceApi& api);

// Buffers, executables and devices are handles: copies refer to one object, which lives as long as
// any of them and keeps its device open. As in the ABI, one device takes one call at a time.
class Buffer {
 public:
  int64_t size() const { return size_; }

  absl::Status Write(int64_t offset, std::span<const std::byte> bytes) const;
  absl::Status Read(int64_t offset, std::span<std::byte> bytes) const;
  absl::Status CopyFrom(int64_t offset, const Buffer& source, int64_t source_offset,
                        int64_t size) const;

  // Reads a tensor from the start of the buffer.
  absl::StatusOr<Tensor> ReadTensor(TensorType type) const;

 private:
  friend class Device;
  friend class Executable;

  const NpukitDeviceApi* api_ = nullptr;
  std::shared_ptr<NpukitBuffer> handle_;
  int64_t size_ = 0;
};

// The end of an execution that was submitted.
class Event {
 public:
  bool Done() const { return api_->event_done(handle_.get()) != 0; }
  absl::Status Wait() const;

 private:
  friend class Executable;

  const NpukitDeviceApi* api_ = nullptr;
  std::shared_ptr<NpukitEvent> handle_;
};

class Executable {
 public:
  absl::Status Execute(std::span<const Buffer> parameters, std::span<const Buffer> outputs) const;

  // Needs the feature `events`.
  absl::StatusOr<Event> Submit(std::span<const Buffer> parameters,
                               std::span<const Buffer> outputs) const;

  absl::StatusOr<std::string> Serialize() const;
  absl::StatusOr<std::string> Disassemble() const;

 private:
  friend class Device;

  static std::vector<NpukitBuffer*> HandlesOf(std::span<const Buffer> parameters,
                                              std::span<const Buffer> outputs);

  const NpukitDeviceApi* api_ = nullptr;
  std::shared_ptr<NpukitDevice> device_;
  std::shared_ptr<NpukitExecutable> handle_;
};

class Device {
 public:
  static absl::StatusOr<Device> Open(const Plugin& plugin);

  const DeviceInfo& info() const { return info_; }
  int chips() const { return chips_; }

  // `owner` keeps `options.constant_data` alive.
  absl::StatusOr<Buffer> CreateBuffer(const BufferOptions& options,
                                      std::shared_ptr<const void> owner = nullptr) const;

  // Refuses, without asking the device, a graph that needs what the device does not declare.
  absl::StatusOr<Executable> Compile(const Graph& graph) const;
  absl::StatusOr<Executable> Load(std::string_view serialized) const;

  Counters ReadCounters() const;
  absl::StatusOr<std::string> Report(const std::string& kind) const;

  // These need the features `device_loss` and `memory_in_use`. A lost device's errors are Aborted.
  absl::Status Lose() const;
  absl::StatusOr<int64_t> MemoryInUse() const;

 private:
  Executable Adopt(NpukitExecutable* handle) const;

  const NpukitDeviceApi* api_ = nullptr;
  std::shared_ptr<NpukitDevice> handle_;
  DeviceInfo info_;
  int chips_ = 1;
};

// Compiles `graph` and runs it once. `parameters` has a tensor of the buffer's type for each input
// and weight; a state without one starts as zeros. Gives the outputs, and each state as it ends up.
absl::StatusOr<TensorMap> RunGraph(const Device& device, const Graph& graph,
                                   const TensorMap& parameters);

}  // namespace npukit

#endif  // NPUKIT_SDK_DEVICE_DEVICE_H_
