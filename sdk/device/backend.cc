#include "sdk/device/backend.h"

#include <cstddef>
#include <cstdio>
#include <exception>
#include <new>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "sdk/base/checksum.h"
#include "sdk/base/status.h"
#include "sdk/device/abi_graph.h"
#include "sdk/device/size_limits.h"
#include "sdk/ir/text.h"

struct NpukitDevice {
  std::unique_ptr<npukit::Backend> backend;
  int64_t chips;
  npukit::DeviceInfo info;
  std::string precisions;
  std::string features;
  npukit::Limits limits;
  int64_t buffer_bytes = 0;  // On one chip.
  bool lost = false;
};

struct NpukitEvent {
  NpukitDevice* device;
  absl::Status status;
};

struct NpukitBuffer {
  int64_t BytesOnAChip() const { return options.size / (options.sharded ? device->chips : 1); }

  NpukitDevice* device;
  std::unique_ptr<npukit::BackendBuffer> buffer;
  npukit::BufferOptions options;
};

struct NpukitExecutable {
  NpukitDevice* device = nullptr;
  npukit::Graph graph;
  std::vector<npukit::ValueId> parameters;
  std::unique_ptr<npukit::BackendExecutable> executable;

  // Kept between calls so that a step allocates nothing.
  std::vector<npukit::BackendBuffer*> bound;
};

namespace npukit {
namespace {

template <typename Body>
NpukitStatus Guard(NpukitError* error, Body body) {
  absl::Status status;
  try {
    status = body();
  } catch (const std::bad_alloc&) {
    status = absl::ResourceExhaustedError("the host is out of memory");
  } catch (const std::exception& exception) {
    status = absl::InternalError(exception.what());
  }
  if (status.ok()) return NPUKIT_OK;
  std::snprintf(error->message, sizeof(error->message), "%s",
                std::string(status.message()).c_str());
  if (absl::IsUnimplemented(status)) return NPUKIT_UNSUPPORTED;
  if (absl::IsResourceExhausted(status)) return NPUKIT_OUT_OF_MEMORY;
  const bool fault = absl::IsInternal(status) || absl::IsUnknown(status) || absl::IsAborted(status);
  return fault ? NPUKIT_INTERNAL : NPUKIT_INVALID_ARGUMENT;
}

// As above, for a call that a lost device refuses.
template <typename Body>
NpukitStatus Guard(const NpukitDevice* device, NpukitError* error, Body body) {
  if (!device->lost) return Guard(error, body);
  std::snprintf(error->message, sizeof(error->message), "it was reset; open it again");
  return NPUKIT_DEVICE_LOST;
}

absl::Status Emit(const absl::StatusOr<std::string>& text, const NpukitSink* sink) {
  if (text.ok()) sink->write(sink->context, text->data(), text->size());
  return text.status();
}

absl::Status CheckRange(const NpukitBuffer& buffer, uint64_t offset, uint64_t size) {
  const auto limit = static_cast<uint64_t>(buffer.options.size);
  if (offset <= limit && size <= limit - offset) return absl::OkStatus();
  return InvalidArgument(size, " bytes at offset ", offset, " pass the end of a buffer of ", limit);
}

absl::Status CheckWritable(const NpukitBuffer& buffer, uint64_t offset, uint64_t size) {
  if (buffer.options.constant_data != nullptr) return InvalidArgument("the buffer is constant");
  return CheckRange(buffer, offset, size);
}

void Describe(NpukitDevice* device, NpukitDeviceInfo* info) {
  info->name = device->info.name.c_str();
  info->vendor = device->info.vendor.c_str();
  info->version = device->info.version.c_str();
  info->fingerprint = device->info.fingerprint.c_str();
  info->precisions = device->precisions.c_str();
  info->features = device->features.c_str();
  info->memory_bytes = device->info.memory_bytes;
  if (info->struct_size <= offsetof(NpukitDeviceInfo, firmware_version)) return;
  info->op_set = device->info.op_set;
  info->limits = device->info.limits.c_str();
  info->numerics = device->info.numerics.c_str();
  info->driver_version = device->info.driver_version.c_str();
  info->firmware_version = device->info.firmware_version.c_str();
}

NpukitStatus CreateBuffer(NpukitDevice* device, const NpukitBufferArgs* args, NpukitBuffer** buffer,
                          NpukitError* error) {
  return Guard(device, error, [&]() -> absl::Status {
    if (args->size > uint64_t{1} << 60) {
      return absl::ResourceExhaustedError(absl::StrCat("no device holds ", args->size, " bytes"));
    }
    const BufferOptions options{static_cast<int64_t>(args->size), args->sharded != 0,
                                args->constant_data};
    if (options.sharded && options.size % device->chips != 0) {
      return InvalidArgument(options.size, " bytes do not split over ", device->chips, " chips");
    }
    NPUKIT_ASSIGN_OR_RETURN(auto created, device->backend->CreateBuffer(options));
    NPUKIT_RETURN_IF_ERROR(device->limits.Check({{"buffer_bytes", options.size}}));
    *buffer = new NpukitBuffer{device, std::move(created), options};
    device->buffer_bytes += (*buffer)->BytesOnAChip();
    return absl::OkStatus();
  });
}

void DestroyBuffer(NpukitBuffer* buffer) {
  buffer->device->buffer_bytes -= buffer->BytesOnAChip();
  delete buffer;
}

NpukitStatus Write(NpukitBuffer* buffer, uint64_t offset, const void* data, uint64_t size,
                   NpukitError* error) {
  return Guard(buffer->device, error, [&] {
    NPUKIT_RETURN_IF_ERROR(CheckWritable(*buffer, offset, size));
    return buffer->buffer->Write(offset, {static_cast<const std::byte*>(data), size});
  });
}

NpukitStatus Read(NpukitBuffer* buffer, uint64_t offset, void* data, uint64_t size,
                  NpukitError* error) {
  return Guard(buffer->device, error, [&] {
    NPUKIT_RETURN_IF_ERROR(CheckRange(*buffer, offset, size));
    return buffer->buffer->Read(offset, {static_cast<std::byte*>(data), size});
  });
}

NpukitStatus Copy(NpukitBuffer* target, uint64_t target_offset, NpukitBuffer* source,
                  uint64_t source_offset, uint64_t size, NpukitError* error) {
  return Guard(target->device, error, [&] {
    NPUKIT_RETURN_IF_ERROR(CheckWritable(*target, target_offset, size));
    NPUKIT_RETURN_IF_ERROR(CheckRange(*source, source_offset, size));
    return target->buffer->CopyFrom(target_offset, *source->buffer, source_offset, size);
  });
}

absl::Status Build(NpukitDevice& device, absl::StatusOr<Graph> graph, NpukitExecutable** result) {
  NPUKIT_RETURN_IF_ERROR(graph.status());
  if (graph->chips != device.chips) {
    return InvalidArgument("graph ", graph->name, " needs ", graph->chips,
                           " chips, and the device was opened with ", device.chips);
  }
  if (!device.limits.empty()) NPUKIT_RETURN_IF_ERROR(device.limits.Check(SizesOf(*graph)));
  auto built = std::make_unique<NpukitExecutable>();
  built->device = &device;
  built->graph = *std::move(graph);
  built->parameters = built->graph.Parameters();
  NPUKIT_ASSIGN_OR_RETURN(built->executable, device.backend->Compile(built->graph));
  *result = built.release();
  return absl::OkStatus();
}

NpukitStatus Compile(NpukitDevice* device, const NpukitGraph* graph, NpukitExecutable** executable,
                     NpukitError* error) {
  return Guard(device, error, [&] { return Build(*device, GraphFromAbi(*graph), executable); });
}

NpukitStatus Serialize(NpukitExecutable* executable, const NpukitSink* sink, NpukitError* error) {
  return Guard(executable->device, error,
               [&] { return Emit(Seal(ToText(executable->graph)), sink); });
}

NpukitStatus Load(NpukitDevice* device, const void* data, size_t size,
                  NpukitExecutable** executable, NpukitError* error) {
  return Guard(device, error, [&]() -> absl::Status {
    NPUKIT_ASSIGN_OR_RETURN(const std::string_view bytes,
                            Unseal({static_cast<const char*>(data), size}));
    return Build(*device, ParseGraph(bytes), executable);
  });
}

absl::Status Bind(NpukitExecutable& executable, const NpukitExecuteArgs& args) {
  const Graph& graph = executable.graph;
  if (args.num_parameters != executable.parameters.size() ||
      args.num_outputs != graph.outputs.size()) {
    return InvalidArgument("graph ", graph.name, " takes ", executable.parameters.size(),
                           " parameters and ", graph.outputs.size(), " outputs");
  }
  executable.bound.clear();
  for (size_t i = 0; i < args.num_parameters + args.num_outputs; ++i) {
    const bool is_output = i >= args.num_parameters;
    const size_t index = is_output ? i - args.num_parameters : i;
    const Node& node =
        graph.nodes[is_output ? graph.outputs[index].value : executable.parameters[i]];
    const NpukitBuffer* buffer = (is_output ? args.outputs : args.parameters)[index];
    const bool sharded = !is_output && node.is_sharded();
    const int64_t bytes = node.type.bytes() * (sharded ? graph.chips : 1);
    if (buffer == nullptr || buffer->options.sharded != sharded ||
        (sharded ? buffer->options.size != bytes : buffer->options.size < bytes) ||
        ((is_output || node.op == Op::kState) && buffer->options.constant_data != nullptr)) {
      return InvalidArgument("\"", node.name, "\" needs a ", sharded ? "sharded " : "",
                             "buffer of ", bytes,
                             " bytes, which is writable if it is a state or an output");
    }
    executable.bound.push_back(buffer->buffer.get());
  }
  return absl::OkStatus();
}

absl::Status RunBound(NpukitExecutable& executable) {
  const std::span bound(executable.bound);
  const size_t parameters = executable.parameters.size();
  return executable.executable->Execute(bound.first(parameters), bound.subspan(parameters));
}

NpukitStatus Execute(NpukitExecutable* executable, const NpukitExecuteArgs* args,
                     NpukitError* error) {
  return Guard(executable->device, error, [&] {
    NPUKIT_RETURN_IF_ERROR(Bind(*executable, *args));
    return RunBound(*executable);
  });
}

NpukitStatus Submit(NpukitExecutable* executable, const NpukitExecuteArgs* args,
                    NpukitEvent** event, NpukitError* error) {
  return Guard(executable->device, error, [&] {
    NPUKIT_RETURN_IF_ERROR(Bind(*executable, *args));
    *event = new NpukitEvent{executable->device, RunBound(*executable)};
    return absl::OkStatus();
  });
}

NpukitStatus Wait(NpukitEvent* event, NpukitError* error) {
  return Guard(event->device, error, [&] { return event->status; });
}

uint64_t MemoryInUse(NpukitDevice* device) {
  return device->buffer_bytes + device->backend->WorkspaceBytes();
}

void ReadCounters(NpukitDevice* device, const NpukitCounterSink* sink) {
  for (const auto& [name, value] : device->backend->ReadCounters()) {
    sink->add(sink->context, name.c_str(), value);
  }
}

NpukitStatus Disassemble(NpukitExecutable* executable, const NpukitSink* sink, NpukitError* error) {
  return Guard(executable->device, error,
               [&] { return Emit(executable->executable->Disassemble(), sink); });
}

NpukitStatus Report(NpukitDevice* device, const char* kind, const NpukitSink* sink,
                    NpukitError* error) {
  return Guard(device, error, [&] { return Emit(device->backend->Report(kind), sink); });
}

}  // namespace

absl::Status BackendBuffer::CopyFrom(int64_t offset, BackendBuffer& source, int64_t source_offset,
                                     int64_t size) {
  std::vector<std::byte> bytes(size);
  NPUKIT_RETURN_IF_ERROR(source.Read(source_offset, bytes));
  return Write(offset, bytes);
}

absl::StatusOr<std::string> BackendExecutable::Disassemble() const {
  return Unsupported("this device does not list its programs");
}

absl::StatusOr<std::string> Backend::Report(std::string_view kind) {
  return Unsupported("this device has no \"", kind, "\" report");
}

namespace backend_internal {

NpukitStatus Open(BackendFactory factory, const NpukitOpenArgs* args, NpukitDevice** device,
                  NpukitError* error) {
  return Guard(error, [&]() -> absl::Status {
    DeviceOptions options{.chip_ids = {args->chip_ids, args->chip_ids + args->num_chips},
                          .host_threads = args->host_threads};
    const std::set<int32_t> distinct(options.chip_ids.begin(), options.chip_ids.end());
    if (distinct.empty() || distinct.size() != args->num_chips || *distinct.begin() < 0 ||
        std::ssize(distinct) > kMaxChips) {
      return InvalidArgument("the chips are [", absl::StrJoin(options.chip_ids, ","),
                             "]; name 1 to ", kMaxChips, " different chips, counted from 0");
    }
    for (size_t i = 0; i < args->num_options; ++i) {
      options.settings[args->option_keys[i]] = args->option_values[i];
    }
    NPUKIT_ASSIGN_OR_RETURN(std::unique_ptr<Backend> backend, factory(options));
    const DeviceInfo info = backend->Describe();
    NPUKIT_ASSIGN_OR_RETURN(Limits limits, Limits::Parse(info.limits));
    *device = new NpukitDevice{std::move(backend),
                               std::ssize(distinct),
                               info,
                               absl::StrJoin(info.precisions, " "),
                               absl::StrJoin(info.features, " "),
                               std::move(limits)};
    return absl::OkStatus();
  });
}

NpukitDeviceApi MakeApi(decltype(NpukitDeviceApi::open) open) {
  return {.struct_size = sizeof(NpukitDeviceApi),
          .abi_major = NPUKIT_ABI_MAJOR,
          .abi_minor = NPUKIT_ABI_MINOR,
          .open = open,
          .close = [](NpukitDevice* device) { delete device; },
          .describe = Describe,
          .buffer_create = CreateBuffer,
          .buffer_destroy = DestroyBuffer,
          .buffer_write = Write,
          .buffer_read = Read,
          .buffer_copy = Copy,
          .compile = Compile,
          .serialize = Serialize,
          .load = Load,
          .executable_destroy = [](NpukitExecutable* executable) { delete executable; },
          .execute = Execute,
          .counters = ReadCounters,
          .disassemble = Disassemble,
          .report = Report,
          .submit = Submit,
          .event_done = [](NpukitEvent*) { return 1; },
          .event_wait = Wait,
          .event_destroy = [](NpukitEvent* event) { delete event; },
          .lose = [](NpukitDevice* device) { device->lost = true; },
          .memory_in_use = MemoryInUse};
}

}  // namespace backend_internal
}  // namespace npukit
