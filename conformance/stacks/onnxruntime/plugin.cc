// The device ABI over ONNX Runtime's CPU provider. docs/stacks.md has its verdict.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <vector>

#include "conformance/stacks/onnxruntime/graph.h"
#include "conformance/stacks/onnxruntime/program.h"
#include "conformance/stacks/onnxruntime/serialization.h"
#include "conformance/stacks/onnxruntime/session.h"
#include "sdk/device/npukit_device.h"

struct NpukitDevice {
  npukit::ort::Runtime runtime;
  std::string driver_version = "ONNX Runtime " + npukit::ort::Runtime::Version();
  uint64_t memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  uint64_t buffer_bytes = 0;  // Of the buffers that exist.
};

struct NpukitBuffer {
  NpukitDevice* device;
  npukit::ort::Memory memory;
};

struct NpukitExecutable {
  npukit::ort::Program program;
};

namespace npukit::ort {
namespace {

// Runs `body`, and keeps its exceptions from crossing the ABI.
template <typename Body>
NpukitStatus Guard(NpukitError* error, const Body& body) {
  const auto fail = [&](NpukitStatus status, const char* message) {
    std::snprintf(error->message, sizeof(error->message), "%s", message);
    return status;
  };
  try {
    body();
    return NPUKIT_OK;
  } catch (const Error& failure) {
    return fail(failure.status(), failure.what());
  } catch (const std::bad_alloc&) {
    return fail(NPUKIT_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception& failure) {
    return fail(NPUKIT_INTERNAL, failure.what());
  }
}

RuntimeOptions ParseOptions(const NpukitOpenArgs& args) {
  RuntimeOptions options;
  for (size_t i = 0; i < args.num_options; ++i) {
    const std::string key = args.option_keys[i];
    const std::string value = args.option_values[i];
    if (key != "optimize" && key != "workarounds") {
      throw Error(NPUKIT_UNSUPPORTED,
                  "there is no option " + key + "; there are optimize and workarounds");
    }
    if (value != "on" && value != "off") {
      throw Error(NPUKIT_INVALID_ARGUMENT, "the option " + key + " must be on or off");
    }
    (key == "optimize" ? options.optimize : options.workarounds) = value == "on";
  }
  return options;
}

NpukitStatus Open(const NpukitOpenArgs* args, NpukitDevice** device, NpukitError* error) {
  return Guard(error, [&] {
    if (args->num_chips != 1) throw Error(NPUKIT_UNSUPPORTED, "this device lacks multi_chip");
    *device = new NpukitDevice{Runtime(ParseOptions(*args))};
  });
}

void Close(NpukitDevice* device) { delete device; }

void Describe(NpukitDevice* device, NpukitDeviceInfo* info) {
  const NpukitDeviceInfo all = {
      .struct_size = info->struct_size,
      .name = "onnxruntime",
      .vendor = "npukit",
      .version = "1",
      .fingerprint = kFingerprint,
      .precisions = "fp32 bf16 fp16",
      .features =
          "w4a16 w8a16 convolution scalar_math lora text_encoders vision audio vae unet controlnet "
          "any_resolution",
      .memory_bytes = device->memory_bytes,
      .op_set = 1,
      .driver_version = device->driver_version.c_str(),
  };
  // An older caller's struct is shorter.
  std::memcpy(info, &all, std::min(info->struct_size, sizeof(all)));
}

NpukitStatus CreateBuffer(NpukitDevice* device, const NpukitBufferArgs* args, NpukitBuffer** buffer,
                          NpukitError* error) {
  return Guard(error, [&] {
    const uint64_t available = device->memory_bytes - device->buffer_bytes;
    if (args->size > available) {
      throw Error(NPUKIT_OUT_OF_MEMORY, "a buffer of " + std::to_string(args->size) +
                                            " bytes does not fit in the " +
                                            std::to_string(available) + " that are free");
    }
    auto made = std::make_unique<NpukitBuffer>(device);
    const bool constant = args->constant_data != nullptr;
    // calloc leaves the pages of a large buffer untouched until they are used.
    void* data = constant ? const_cast<void*>(args->constant_data)
                          : std::calloc(std::max<uint64_t>(args->size, 1), 1);
    if (data == nullptr) throw std::bad_alloc();
    made->memory = {.bytes = {static_cast<std::byte*>(data), args->size}, .constant = constant};
    device->buffer_bytes += args->size;
    *buffer = made.release();
  });
}

void DestroyBuffer(NpukitBuffer* buffer) {
  buffer->device->buffer_bytes -= buffer->memory.bytes.size();
  if (!buffer->memory.constant) std::free(buffer->memory.bytes.data());
  delete buffer;
}

std::span<std::byte> Readable(const NpukitBuffer& buffer, uint64_t offset, uint64_t size) {
  const std::span<std::byte> bytes = buffer.memory.bytes;
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw Error(NPUKIT_INVALID_ARGUMENT, std::to_string(size) + " bytes at " +
                                             std::to_string(offset) + " lie outside a buffer of " +
                                             std::to_string(bytes.size()));
  }
  return bytes.subspan(offset, size);
}

std::span<std::byte> Writable(const NpukitBuffer& buffer, uint64_t offset, uint64_t size) {
  if (buffer.memory.constant) throw Error(NPUKIT_INVALID_ARGUMENT, "the buffer is constant");
  return Readable(buffer, offset, size);
}

NpukitStatus WriteBuffer(NpukitBuffer* buffer, uint64_t offset, const void* data, uint64_t size,
                         NpukitError* error) {
  return Guard(error, [&] {
    std::copy_n(static_cast<const std::byte*>(data), size, Writable(*buffer, offset, size).data());
  });
}

NpukitStatus ReadBuffer(NpukitBuffer* buffer, uint64_t offset, void* data, uint64_t size,
                        NpukitError* error) {
  return Guard(error, [&] {
    std::copy_n(Readable(*buffer, offset, size).data(), size, static_cast<std::byte*>(data));
  });
}

NpukitStatus CopyBuffer(NpukitBuffer* target, uint64_t target_offset, NpukitBuffer* source,
                        uint64_t source_offset, uint64_t size, NpukitError* error) {
  return Guard(error, [&] {
    std::copy_n(Readable(*source, source_offset, size).data(), size,
                Writable(*target, target_offset, size).data());
  });
}

NpukitStatus Compile(NpukitDevice* device, const NpukitGraph* graph, NpukitExecutable** executable,
                     NpukitError* error) {
  return Guard(error, [&] {
    *executable = new NpukitExecutable{Program(device->runtime, CopyGraph(*graph))};
  });
}

NpukitStatus SerializeExecutable(NpukitExecutable* executable, const NpukitSink* sink,
                                 NpukitError* error) {
  return Guard(error, [&] {
    const std::vector<uint8_t> bytes = Serialize(executable->program.graph());
    sink->write(sink->context, bytes.data(), bytes.size());
  });
}

NpukitStatus Load(NpukitDevice* device, const void* data, size_t size,
                  NpukitExecutable** executable, NpukitError* error) {
  return Guard(error, [&] {
    const std::span bytes(static_cast<const uint8_t*>(data), size);
    *executable = new NpukitExecutable{Program(device->runtime, Deserialize(bytes))};
  });
}

void DestroyExecutable(NpukitExecutable* executable) { delete executable; }

std::vector<Memory> MemoryOf(NpukitBuffer* const* buffers, size_t count) {
  std::vector<Memory> memory;
  memory.reserve(count);
  for (const NpukitBuffer* buffer : std::span(buffers, count)) memory.push_back(buffer->memory);
  return memory;
}

NpukitStatus Execute(NpukitExecutable* executable, const NpukitExecuteArgs* args,
                     NpukitError* error) {
  return Guard(error, [&] {
    executable->program.Run(MemoryOf(args->parameters, args->num_parameters),
                            MemoryOf(args->outputs, args->num_outputs));
  });
}

constexpr NpukitDeviceApi kApi = {
    .struct_size = sizeof(NpukitDeviceApi),
    .abi_major = NPUKIT_ABI_MAJOR,
    .abi_minor = NPUKIT_ABI_MINOR,
    .open = Open,
    .close = Close,
    .describe = Describe,
    .buffer_create = CreateBuffer,
    .buffer_destroy = DestroyBuffer,
    .buffer_write = WriteBuffer,
    .buffer_read = ReadBuffer,
    .buffer_copy = CopyBuffer,
    .compile = Compile,
    .serialize = SerializeExecutable,
    .load = Load,
    .executable_destroy = DestroyExecutable,
    .execute = Execute,
};

}  // namespace
}  // namespace npukit::ort

const NpukitDeviceApi* npukit_get_device_api() { return &npukit::ort::kApi; }
