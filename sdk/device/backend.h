// The device's side of the ABI, for devices written in C++ in this repository. The adapter checks
// ranges, buffer counts and sizes, verifies graphs, enforces the declared limits and stops
// exceptions, so a backend need not. It also offers the ABI's optional functions: it counts the
// memory of buffers, and its `submit` returns when the work is done.
//
//   const NpukitDeviceApi* npukit_get_device_api() { return BackendApi<&MyBackend::Open>(); }
#ifndef NPUKIT_SDK_DEVICE_BACKEND_H_
#define NPUKIT_SDK_DEVICE_BACKEND_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "sdk/device/description.h"
#include "sdk/device/npukit_device.h"
#include "sdk/ir/graph.h"

namespace npukit {

class BackendBuffer {
 public:
  virtual ~BackendBuffer() = default;

  virtual absl::Status Write(int64_t offset, std::span<const std::byte> bytes) = 0;
  virtual absl::Status Read(int64_t offset, std::span<std::byte> bytes) = 0;

  // `source` comes from the same backend. By default the bytes go through the host.
  virtual absl::Status CopyFrom(int64_t offset, BackendBuffer& source, int64_t source_offset,
                                int64_t size);
};

class BackendExecutable {
 public:
  virtual ~BackendExecutable() = default;

  virtual absl::Status Execute(std::span<BackendBuffer* const> parameters,
                               std::span<BackendBuffer* const> outputs) = 0;
  virtual absl::StatusOr<std::string> Disassemble() const;
};

// An executable is serialized as the checksummed text of its graph, and compiled again when it is
// loaded. Text keeps generated protobuf code out of plug-ins: two copies abort a process at load.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual DeviceInfo Describe() const = 0;
  virtual absl::StatusOr<std::unique_ptr<BackendBuffer>> CreateBuffer(
      const BufferOptions& options) = 0;

  // `graph` outlives the executable.
  virtual absl::StatusOr<std::unique_ptr<BackendExecutable>> Compile(const Graph& graph) = 0;

  // The bytes in use on a chip that are not those of buffers.
  virtual int64_t WorkspaceBytes() const { return 0; }

  virtual Counters ReadCounters() const { return {}; }
  virtual absl::StatusOr<std::string> Report(std::string_view kind);
};

using BackendFactory = absl::StatusOr<std::unique_ptr<Backend>> (*)(const DeviceOptions& options);

namespace backend_internal {

NpukitStatus Open(BackendFactory factory, const NpukitOpenArgs* args, NpukitDevice** device,
                  NpukitError* error);
NpukitDeviceApi MakeApi(decltype(NpukitDeviceApi::open) open);

}  // namespace backend_internal

template <BackendFactory kFactory>
const NpukitDeviceApi* BackendApi() {
  static const NpukitDeviceApi api = backend_internal::MakeApi(
      [](const NpukitOpenArgs* args, NpukitDevice** device, NpukitError* error) {
        return backend_internal::Open(kFactory, args, device, error);
      });
  return &api;
}

}  // namespace npukit

#endif  // NPUKIT_SDK_DEVICE_BACKEND_H_
