#include "sdk/device/device.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/device/abi_graph.h"
#include "sdk/device/optional_features.h"

namespace npukit {
namespace {

// Calls an ABI function whose last parameter is the error.
template <typename Function, typename... Args>
absl::Status Call(Function function, Args... args) {
  if (function == nullptr) return Unsupported("the device does not offer this");
  NpukitError error;
  error.struct_size = sizeof(error);
  error.message[0] = '\0';
  const NpukitStatus code = function(args..., &error);
  if (code == NPUKIT_OK) return absl::OkStatus();
  const std::string_view message(error.message, strnlen(error.message, sizeof(error.message)));
  if (code == NPUKIT_INVALID_ARGUMENT) return absl::InvalidArgumentError(message);
  if (code == NPUKIT_UNSUPPORTED) return absl::UnimplementedError(message);
  if (code == NPUKIT_OUT_OF_MEMORY) return absl::ResourceExhaustedError(message);
  if (code == NPUKIT_DEVICE_LOST) return absl::AbortedError(absl::StrCat("device lost: ", message));
  return absl::InternalError(absl::StrCat("device fault: ", message));
}

// Whether the table reaches a function of a later minor version, and has it.
template <typename Function>
bool Offers(const NpukitDeviceApi& api, Function NpukitDeviceApi::* function) {
  const auto end = reinterpret_cast<uintptr_t>(&(api.*function) + 1);
  return end - reinterpret_cast<uintptr_t>(&api) <= api.struct_size && api.*function != nullptr;
}

// As Call, for a function that writes its result to a sink.
template <typename Function, typename... Args>
absl::StatusOr<std::string> Collect(Function function, Args... args) {
  std::string result;
  const NpukitSink sink{sizeof(sink), &result, [](void* context, const void* data, size_t size) {
                          static_cast<std::string*>(context)->append(static_cast<const char*>(data),
                                                                     size);
                        }};
  NPUKIT_RETURN_IF_ERROR(Call(function, args..., &sink));
  return result;
}

absl::Status CheckTable(const NpukitDeviceApi* api) {
  if (api == nullptr) return InvalidArgument("there is no device table");
  if (api->abi_major != NPUKIT_ABI_MAJOR) {
    return Unsupported("built for device ABI major version ", api->abi_major,
                       ", and this npukit speaks version ", NPUKIT_ABI_MAJOR);
  }
  constexpr size_t kFirstTableSize = offsetof(NpukitDeviceApi, report) + sizeof(api->report);
  if (api->struct_size < kFirstTableSize) {
    return InvalidArgument("the device table's struct_size is ", api->struct_size,
                           "; set it to sizeof(NpukitDeviceApi)");
  }
  if (!(api->open && api->close && api->describe && api->buffer_create && api->buffer_destroy &&
        api->buffer_write && api->buffer_read && api->buffer_copy && api->compile &&
        api->serialize && api->load && api->executable_destroy && api->execute)) {
    return InvalidArgument("the device table has NULL for a required function");
  }
  return absl::OkStatus();
}

NpukitExecuteArgs ArgsOf(const std::vector<NpukitBuffer*>& handles, size_t parameters) {
  return {sizeof(NpukitExecuteArgs), handles.data(), parameters, handles.data() + parameters,
          handles.size() - parameters};
}

DeviceInfo Describe(const NpukitDeviceApi& api, NpukitDevice* device) {
  NpukitDeviceInfo info{.struct_size =
                            api.abi_minor == 0 ? offsetof(NpukitDeviceInfo, op_set) : sizeof(info)};
  api.describe(device, &info);
  const auto text = [](const char* value) { return std::string(value == nullptr ? "" : value); };
  return {.name = text(info.name),
          .vendor = text(info.vendor),
          .version = text(info.version),
          .fingerprint = text(info.fingerprint),
          .precisions = absl::StrSplit(text(info.precisions), ' ', absl::SkipEmpty()),
          .features = absl::StrSplit(text(info.features), ' ', absl::SkipEmpty()),
          .memory_bytes = static_cast<int64_t>(std::min<uint64_t>(info.memory_bytes, INT64_MAX)),
          .op_set = std::max(info.op_set, 1),
          .limits = text(info.limits),
          .numerics = text(info.numerics),
          .driver_version = text(info.driver_version),
          .firmware_version = text(info.firmware_version)};
}

}  // namespace

NpukitDeviceApi CopyOfTable(const NpukitDeviceApi& api) {
  NpukitDeviceApi copy = {};
  std::memcpy(&copy, &api, std::min(api.struct_size, sizeof(copy)));
  copy.struct_size = sizeof(copy);
  return copy;
}

absl::StatusOr<Plugin> Plugin::Load(const std::string& path) {
  if (!IsFile(path)) return absl::NotFoundError(absl::StrCat("no device plug-in at ", path));
  // Without a slash, dlopen would search the system's folders.
  void* library = dlopen(JoinPath(".", path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    return InvalidArgument(path, " cannot be loaded as a shared library: ", dlerror());
  }
  void* entry = dlsym(library, "npukit_get_device_api");
  if (entry == nullptr) return InvalidArgument(path, " does not export npukit_get_device_api");
  const NpukitDeviceApi* api = reinterpret_cast<decltype(&npukit_get_device_api)>(entry)();
  NPUKIT_RETURN_IF_ERROR(WithContext(CheckTable(api), path));
  return Plugin{.api = api};
}

absl::Status Buffer::Write(int64_t offset, std::span<const std::byte> bytes) const {
  return Call(api_->buffer_write, handle_.get(), offset, bytes.data(), bytes.size());
}

absl::Status Buffer::Read(int64_t offset, std::span<std::byte> bytes) const {
  return Call(api_->buffer_read, handle_.get(), offset, bytes.data(), bytes.size());
}

absl::Status Buffer::CopyFrom(int64_t offset, const Buffer& source, int64_t source_offset,
                              int64_t size) const {
  return Call(api_->buffer_copy, handle_.get(), offset, source.handle_.get(), source_offset, size);
}

absl::StatusOr<Tensor> Buffer::ReadTensor(TensorType type) const {
  Tensor tensor = Tensor::Uninitialized(std::move(type));
  NPUKIT_RETURN_IF_ERROR(Read(0, tensor.mutable_bytes()));
  return tensor;
}

absl::Status Event::Wait() const { return Call(api_->event_wait, handle_.get()); }

std::vector<NpukitBuffer*> Executable::HandlesOf(std::span<const Buffer> parameters,
                                                 std::span<const Buffer> outputs) {
  std::vector<NpukitBuffer*> handles;
  handles.reserve(parameters.size() + outputs.size());
  for (const auto buffers : {parameters, outputs}) {
    for (const Buffer& buffer : buffers) handles.push_back(buffer.handle_.get());
  }
  return handles;
}

absl::Status Executable::Execute(std::span<const Buffer> parameters,
                                 std::span<const Buffer> outputs) const {
  const std::vector<NpukitBuffer*> handles = HandlesOf(parameters, outputs);
  const NpukitExecuteArgs args = ArgsOf(handles, parameters.size());
  return Call(api_->execute, handle_.get(), &args);
}

absl::StatusOr<Event> Executable::Submit(std::span<const Buffer> parameters,
                                         std::span<const Buffer> outputs) const {
  if (!Offers(*api_, &NpukitDeviceApi::event_destroy) || api_->submit == nullptr ||
      api_->event_done == nullptr || api_->event_wait == nullptr) {
    return Unsupported("the device's table lacks a function of the feature `events`");
  }
  const std::vector<NpukitBuffer*> handles = HandlesOf(parameters, outputs);
  const NpukitExecuteArgs args = ArgsOf(handles, parameters.size());
  NpukitEvent* handle = nullptr;
  NPUKIT_RETURN_IF_ERROR(Call(api_->submit, handle_.get(), &args, &handle));
  Event event;
  event.api_ = api_;
  event.handle_.reset(
      handle, [api = api_, device = device_](NpukitEvent* doomed) { api->event_destroy(doomed); });
  return event;
}

absl::StatusOr<std::string> Executable::Serialize() const {
  return Collect(api_->serialize, handle_.get());
}

absl::StatusOr<std::string> Executable::Disassemble() const {
  return Collect(api_->disassemble, handle_.get());
}

absl::StatusOr<Device> Device::Open(const Plugin& plugin) {
  NPUKIT_RETURN_IF_ERROR(CheckTable(plugin.api));
  const DeviceOptions& options = plugin.options;
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : options.settings) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  const NpukitOpenArgs args{sizeof(args),
                            options.chip_ids.data(),
                            options.chip_ids.size(),
                            options.host_threads,
                            keys.data(),
                            values.data(),
                            keys.size()};
  NpukitDevice* handle = nullptr;
  NPUKIT_RETURN_IF_ERROR(Call(plugin.api->open, &args, &handle));
  Device device;
  device.api_ = plugin.api;
  device.handle_.reset(handle, plugin.api->close);
  device.info_ = Describe(*plugin.api, handle);
  device.chips_ = static_cast<int>(options.chip_ids.size());
  return device;
}

absl::StatusOr<Buffer> Device::CreateBuffer(const BufferOptions& options,
                                            std::shared_ptr<const void> owner) const {
  const NpukitBufferArgs args{sizeof(args), static_cast<uint64_t>(options.size), options.sharded,
                              options.constant_data};
  NpukitBuffer* handle = nullptr;
  NPUKIT_RETURN_IF_ERROR(Call(api_->buffer_create, handle_.get(), &args, &handle));
  Buffer buffer;
  buffer.api_ = api_;
  buffer.handle_.reset(handle, [api = api_, device = handle_, owner = std::move(owner)](
                                   NpukitBuffer* doomed) { api->buffer_destroy(doomed); });
  buffer.size_ = options.size;
  return buffer;
}

Executable Device::Adopt(NpukitExecutable* handle) const {
  Executable executable;
  executable.api_ = api_;
  executable.device_ = handle_;
  executable.handle_.reset(handle, [api = api_, device = handle_](NpukitExecutable* doomed) {
    api->executable_destroy(doomed);
  });
  return executable;
}

absl::StatusOr<Executable> Device::Compile(const Graph& graph) const {
  NPUKIT_RETURN_IF_ERROR(CheckMaySend(graph, info_));
  const AbiGraph abi(graph, std::min(graph.op_set, info_.op_set), api_->abi_minor);
  NpukitExecutable* handle = nullptr;
  NPUKIT_RETURN_IF_ERROR(Call(api_->compile, handle_.get(), abi.get(), &handle));
  return Adopt(handle);
}

absl::StatusOr<Executable> Device::Load(std::string_view serialized) const {
  NpukitExecutable* handle = nullptr;
  NPUKIT_RETURN_IF_ERROR(
      Call(api_->load, handle_.get(), serialized.data(), serialized.size(), &handle));
  return Adopt(handle);
}

Counters Device::ReadCounters() const {
  Counters counters;
  const NpukitCounterSink sink{sizeof(sink), &counters,
                               [](void* context, const char* name, double value) {
                                 (*static_cast<Counters*>(context))[name] = value;
                               }};
  if (api_->counters != nullptr) api_->counters(handle_.get(), &sink);
  return counters;
}

absl::StatusOr<std::string> Device::Report(const std::string& kind) const {
  return Collect(api_->report, handle_.get(), kind.c_str());
}

absl::Status Device::Lose() const {
  if (!Offers(*api_, &NpukitDeviceApi::lose)) return Unsupported("the device's table lacks `lose`");
  api_->lose(handle_.get());
  return absl::OkStatus();
}

absl::StatusOr<int64_t> Device::MemoryInUse() const {
  if (!Offers(*api_, &NpukitDeviceApi::memory_in_use)) {
    return Unsupported("the device's table lacks `memory_in_use`");
  }
  return static_cast<int64_t>(api_->memory_in_use(handle_.get()));
}

absl::StatusOr<TensorMap> RunGraph(const Device& device, const Graph& graph,
                                   const TensorMap& parameters) {
  NPUKIT_ASSIGN_OR_RETURN(const Executable executable, device.Compile(graph));
  const std::vector<ValueId> ids = graph.Parameters();
  std::vector<Buffer> buffers;
  for (const ValueId id : ids) {
    const Node& node = graph.nodes[id];
    const TensorType type = graph.BufferType(id);
    const auto given = parameters.find(node.name);
    if (given == parameters.end() ? node.op != Op::kState : given->second.type() != type) {
      return InvalidArgument("parameter \"", node.name, "\" needs a tensor of ", ToString(type));
    }
    const bool constant = node.op == Op::kWeight;
    NPUKIT_ASSIGN_OR_RETURN(
        buffers.emplace_back(),
        device.CreateBuffer({.size = type.bytes(),
                             .sharded = node.is_sharded(),
                             .constant_data = constant ? given->second.bytes().data() : nullptr}));
    if (!constant && given != parameters.end()) {
      NPUKIT_RETURN_IF_ERROR(buffers.back().Write(0, given->second.bytes()));
    }
  }
  std::vector<Buffer> outputs;
  for (const Output& output : graph.outputs) {
    NPUKIT_ASSIGN_OR_RETURN(outputs.emplace_back(),
                            device.CreateBuffer({.size = graph.type(output.value).bytes()}));
  }
  NPUKIT_RETURN_IF_ERROR(executable.Execute(buffers, outputs));

  TensorMap results;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Output& output = graph.outputs[i];
    NPUKIT_ASSIGN_OR_RETURN(results[output.name], outputs[i].ReadTensor(graph.type(output.value)));
  }
  for (size_t i = 0; i < ids.size(); ++i) {
    const Node& node = graph.nodes[ids[i]];
    if (node.op != Op::kState) continue;
    NPUKIT_ASSIGN_OR_RETURN(results[node.name], buffers[i].ReadTensor(graph.BufferType(ids[i])));
  }
  return results;
}

}  // namespace npukit
