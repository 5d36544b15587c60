#include "conformance/judge/interposer.h"

#include <utility>

#include "absl/cleanup/cleanup.h"
#include "sdk/base/status.h"

namespace npukit::conformance {

namespace {

struct Context {
  const Interposer& interposer;
  const NpukitDeviceApi* api;
  const Context* outer;
};

// The ABI has no way to hand a context to `open`.
thread_local const Context* current = nullptr;

class Layer : public Backend {
 public:
  Layer(const Interposer& interposer, Plugin plugin, Device device)
      : interposer_(interposer), plugin_(std::move(plugin)), device_(std::move(device)) {}

  static absl::StatusOr<std::unique_ptr<Backend>> Open(const DeviceOptions& options) {
    if (current == nullptr) return absl::InternalError("no workload runs on this thread");
    // The device may itself be a layer, of the context around this one.
    const Context* own = std::exchange(current, current->outer);
    const absl::Cleanup restore = [own] { current = own; };
    Plugin plugin{own->api, options};
    NPUKIT_ASSIGN_OR_RETURN(Device device, Device::Open(plugin));
    return std::make_unique<Layer>(own->interposer, std::move(plugin), std::move(device));
  }

  // The device enforces its own limits, and its stored executables would bypass the layer.
  DeviceInfo Describe() const override {
    DeviceInfo info = device_.info();
    info.fingerprint = "interposed";
    info.limits.clear();
    return info;
  }

  absl::StatusOr<std::unique_ptr<BackendBuffer>> CreateBuffer(
      const BufferOptions& options) override {
    auto forwarded = std::make_unique<ForwardedBuffer>();
    NPUKIT_ASSIGN_OR_RETURN(forwarded->buffer, device_.CreateBuffer(options));
    forwarded->options = options;
    return forwarded;
  }

  absl::StatusOr<std::unique_ptr<BackendExecutable>> Compile(const Graph& graph) override {
    return interposer_(plugin_, device_, graph);
  }

 private:
  const Interposer& interposer_;
  Plugin plugin_;
  Device device_;
};

}  // namespace

std::vector<Buffer> Unwrap(std::span<BackendBuffer* const> buffers) {
  std::vector<Buffer> unwrapped;
  for (BackendBuffer* buffer : buffers) unwrapped.push_back(ForwardedBuffer::Of(buffer).buffer);
  return unwrapped;
}

absl::StatusOr<TensorMap> RunThrough(const Interposer& interposer, const Plugin& plugin,
                                     const Workload& workload) {
  const Context context{interposer, plugin.api, current};
  const absl::Cleanup restore = [outer = std::exchange(current, &context)] { current = outer; };
  return workload({BackendApi<&Layer::Open>(), plugin.options});
}

}  // namespace npukit::conformance
