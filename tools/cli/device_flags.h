#ifndef NPUKIT_TOOLS_CLI_DEVICE_FLAGS_H_
#define NPUKIT_TOOLS_CLI_DEVICE_FLAGS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/device/device.h"
#include "tools/cli/command.h"

namespace npukit {

// "sim", "sim:PRESET", "sim:SPEC_FILE", "reference" or the path of a plug-in.
absl::StatusOr<Plugin> FindPlugin(const std::string& name);

// Where the reference plug-in lies, beside this program.
absl::StatusOr<std::string> ReferencePluginPath();

// --device, --device-option and --threads.
struct DeviceFlags {
  void Declare(Flags& flags);
  absl::StatusOr<Plugin> GetPlugin() const { return GetPlugin(device); }

  // Another device, with the same threads and options.
  absl::StatusOr<Plugin> GetPlugin(const std::string& name) const;

  std::string device = "sim";
  std::vector<std::string> options;
  int64_t threads = 0;
};

}  // namespace npukit

#endif  // NPUKIT_TOOLS_CLI_DEVICE_FLAGS_H_
