// What a device is opened with, and what it says about itself. Public API.
#ifndef NPUKIT_SDK_DEVICE_DESCRIPTION_H_
#define NPUKIT_SDK_DEVICE_DESCRIPTION_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace npukit {

// npukit_device.h explains the fields of these structs.

struct DeviceOptions {
  std::vector<int32_t> chip_ids = {0};
  int host_threads = 0;
  std::map<std::string, std::string, std::less<>> settings;
};

struct DeviceInfo {
  std::string name;
  std::string vendor;
  std::string version;
  std::string fingerprint;
  std::vector<std::string> precisions;
  std::vector<std::string> features;
  int64_t memory_bytes = 0;
  int op_set = 1;
  std::string limits;
  std::string numerics;
  std::string driver_version;
  std::string firmware_version;
};

struct BufferOptions {
  int64_t size = 0;
  bool sharded = false;
  const void* constant_data = nullptr;
};

using Counters = std::map<std::string, double, std::less<>>;

}  // namespace npukit

#endif  // NPUKIT_SDK_DEVICE_DESCRIPTION_H_
