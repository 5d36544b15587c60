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

// A device that is opened meanwhile may itself be a layer, of the context around `own`.
auto StepOutside(const Context& own) {
  return absl::Cleanup([inner = std::exchange(current, own.outer)] { current = inner; });
}

class Layer : public Backend {
 public:
  Layer(const Context& context, Plugin plugin, Device device)
      : context_(context), plugin_(std::move(plugin)), device_(std::move(device)) {}

  static absl::StatusOr<std::unique_ptr<Backend>> Open(const DeviceOptions& options) {
    if (current == nullptr) return absl::InternalError("no workload runs on this thread");
    const Context& own = *current;
    const auto outside = StepOutside(own);
    Plugin plugin{own.api, options};
    NPUKIT_ASSIGN_OR_RETURN(Device device, Device::Open(plugin));
    return std::make_unique<Layer>(own, std::move(plugin), std::move(device));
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
    const auto outside = StepOutside(context_);
    return context_.interposer(plugin_, device_, graph);
  }

 private:
  const Context& context_;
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
